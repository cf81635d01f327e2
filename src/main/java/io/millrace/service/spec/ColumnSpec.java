package io.millrace.service.spec;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.change.Column;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.problem.Refusal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Which of a table's columns a route or an embed writes, and under which names.
 *
 * @param columns null for all but the excluded ones
 * @param rename from the source's names to those in Redis
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record ColumnSpec(
        @JsonSetter(nulls = Nulls.SET) @Nullable List<String> columns,
        List<String> exclude,
        @JsonSetter(contentNulls = Nulls.FAIL) Map<String, String> rename) {

    public static final ColumnSpec ALL = new ColumnSpec(null, List.of(), Map.of());

    /** @param written from the source's names to those in Redis, in order */
    public static ColumnSpec writing(Map<String, String> written) {
        Map<String, String> rename = new HashMap<>(written);
        rename.entrySet().removeIf(column -> column.getKey().equals(column.getValue()));
        return new ColumnSpec(written.isEmpty() ? null : List.copyOf(written.keySet()), List.of(), rename);
    }

    /** Describes the mapping as it was saved, whatever has become of its columns: see {@link PresentColumns}. */
    public static ColumnSpec asSaved(Mapping mapping) {
        Map<String, String> rename = new LinkedHashMap<>();
        mapping.renames().forEach(each -> rename.put(each.column().name(), each.to()));
        List<String> listed = mapping.listed().stream().map(Column::name).toList();
        return mapping.selection() == Mapping.Selection.ONLY_LISTED && !listed.isEmpty()
                ? new ColumnSpec(listed, List.of(), rename)
                : new ColumnSpec(null, listed, rename);
    }

    /** Returns the listed columns, or none if all but the excluded ones are written. */
    public List<String> kept() {
        if (columns != null && columns.isEmpty()) {
            throw Refusal.invalid("'columns' is empty.", "Name the columns to keep, or leave it out to keep all.")
                    .at("columns");
        }
        return columns == null ? List.of() : columns;
    }
}
