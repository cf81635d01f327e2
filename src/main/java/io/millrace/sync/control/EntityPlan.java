package io.millrace.sync.control;

import io.millrace.change.Problem;
import io.millrace.change.TableName;
import io.millrace.pipeline.Entity;
import io.millrace.pipeline.Pipeline;
import java.util.List;

/**
 * What saving some drafts comes to.
 *
 * @param pipeline with the entities merged in
 * @param entities those that the drafts create or update
 * @param skipped the tables that a pattern matches and cannot use
 * @param notFollowed the tables that are only copied, although the draft did not ask for that
 */
public record EntityPlan(Pipeline pipeline, List<Entity> entities, List<Skipped> skipped, List<TableName> notFollowed) {
    public record Skipped(TableName table, Problem reason) {}
}
