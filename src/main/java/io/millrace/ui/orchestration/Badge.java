package io.millrace.ui.orchestration;

/** An outcome, in a word and a tone. */
record Badge(String label, String tone) {}
