package io.millrace.service.validation;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The result of validating drafts: the pipeline as it will be once they are saved.
 *
 * @param pipeline the pipeline with the entities merged in
 * @param entities those that the drafts create or update
 * @param skipped the tables that a pattern matches and cannot use
 * @param notFollowed the tables that are only copied, although the draft did not ask for that
 * @param origins for the id of each of {@code entities}, the index of its draft
 */
public record EntityPlan(
        Pipeline pipeline,
        List<Entity> entities,
        List<Skipped> skipped,
        List<TableName> notFollowed,
        Map<String, Integer> origins) {
    public int originOf(Entity entity) {
        return Objects.requireNonNull(origins.get(entity.id()));
    }

    /** Returns the skipped and the unfollowed tables, worded for the user. */
    public List<String> warnings() {
        return Stream.concat(
                        skipped.stream().map(table -> "Skipped " + table.table() + ": " + table.reason()),
                        notFollowed.stream()
                                .map(table -> table + " has no unique key, so it is snapshotOnly: copied, but not"
                                        + " followed. Add a primary key and save it again to follow it."))
                .toList();
    }

    public record Skipped(TableName table, Problem reason) {}
}
