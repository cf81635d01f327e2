package io.millrace.engine.route;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.change.TableSchema;
import io.millrace.source.Baseline;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The table schemas of an entity with embeds, as its copy found them. Documents keep this form until the next copy.
 *
 * @param root the columns that are read from the entity's own table
 * @param embedded the columns that are read from each embed's table, in the order of
 *     {@link io.millrace.model.pipeline.Embed#flatten}
 * @param baselines one for each element of {@code embedded}
 * @param sealedNotes true if the notes on embedded rows are encrypted; otherwise null
 */
public record NestedSchema(
        TableSchema root,
        List<TableSchema> embedded,
        List<Baseline> baselines,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Boolean sealedNotes) {
    public boolean sealsNotes() {
        return Boolean.TRUE.equals(sealedNotes);
    }
}
