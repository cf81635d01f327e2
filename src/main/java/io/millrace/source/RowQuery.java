package io.millrace.source;

import io.millrace.model.change.Column;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import java.util.List;

/**
 * A question for the rows of one table that have given values in some columns.
 *
 * @param schema the columns to read; one that no longer exists reads as NULL
 * @param by the columns to compare, as the database's own {@code =} does; they need not be among those that are read
 * @param order how the rows that match are sorted; empty for any order
 * @param limit the most rows to read, for all values together
 */
public record RowQuery(TableSchema schema, List<Column> by, List<Embed.Order> order, long limit) {}
