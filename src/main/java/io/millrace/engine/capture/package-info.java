/**
 * Capture reads the source's log into the journal, and polls the catalogue for changes to tables that the log does not
 * report.
 */
@NullMarked
package io.millrace.engine.capture;

import org.jspecify.annotations.NullMarked;
