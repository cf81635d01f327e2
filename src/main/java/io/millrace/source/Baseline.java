package io.millrace.source;

import io.millrace.model.change.TableName;

/**
 * What a table was like when it was copied, for {@link Source#check} to compare with.
 *
 * @param text only the source reads it; it is stored, so it names its own version
 */
public record Baseline(TableName table, String text) {}
