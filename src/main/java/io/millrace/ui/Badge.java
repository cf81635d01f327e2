package io.millrace.ui;

/** A label that a page shows in the colour of its tone, such as "ok" or "bad". */
public record Badge(String label, String tone) {}
