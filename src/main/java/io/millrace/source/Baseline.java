package io.millrace.source;

import io.millrace.model.change.TableName;

/**
 * What a table was like when it was copied, for {@link Source#check} to compare with.
 *
 * @param text the source's own description. It is stored, so it must name the version of its format.
 */
public record Baseline(TableName table, String text) {}
