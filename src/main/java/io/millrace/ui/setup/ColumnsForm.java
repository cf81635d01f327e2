package io.millrace.ui.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.problem.Refusal;
import io.millrace.service.inspect.TableSurvey;
import io.millrace.service.spec.ColumnSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.DigestUtils;

/**
 * Which columns are written, under which names, and which make the key.
 *
 * @param others whether columns without a line are written: those that are added later, or a document's other fields
 * @param saved the digest of the form as it was shown, if it showed what is saved; else empty
 */
record ColumnsForm(List<Line> lines, boolean others, String saved) {
    /**
     * @param type empty for a document's field, whose name the user gives
     * @param rename empty to keep the name
     * @param keyOrder its place in the key as it was shown, so that the key keeps its order; new key columns follow in
     *     the table's order
     */
    record Line(String name, String type, boolean write, String rename, boolean key, int keyOrder) {}

    /**
     * Shows a mapping on the table as it is now. Where the saved key or columns are gone, the user has to choose anew.
     */
    static ColumnsForm of(TableSurvey.Entry table, Mapping mapping) {
        TableSchema schema = table.table().schema();
        Optional<RowShape> whole = table.shape(mapping, mapping.keys());
        List<RowShape.Field> written = whole.or(() -> table.shape(mapping, List.of()))
                .map(RowShape::fields)
                .orElse(List.of());
        List<Column> key = whole.map(shape ->
                        shape.keys().stream().map(RowShape.Field::column).toList())
                .orElse(table.key());
        boolean onlyListed = mapping.selection() == Mapping.Selection.ONLY_LISTED;

        Map<Column, String> names = new LinkedHashMap<>();
        written.forEach(field -> names.put(field.column(), field.name()));
        // A list of columns has an order of its own, which is that of a document's members.
        List<Line> lines = Stream.concat(
                        onlyListed ? names.keySet().stream() : Stream.empty(), schema.columns().stream())
                .distinct()
                .filter(column -> !column.spreads())
                .map(column -> new Line(
                        column.name(),
                        column.sourceType(),
                        names.containsKey(column),
                        column.name().equals(names.getOrDefault(column, column.name()))
                                ? ""
                                : names.getOrDefault(column, ""),
                        key.contains(column),
                        key.contains(column) ? key.indexOf(column) : key.size()))
                .collect(Collectors.toCollection(ArrayList::new));

        boolean listsDocument = mapping.listed().stream().anyMatch(Column::spreads);
        lines.addAll(members(mapping, onlyListed, listsDocument));
        ColumnsForm form = new ColumnsForm(lines, onlyListed == listsDocument, "");
        return whole.isPresent() ? new ColumnsForm(lines, form.others, form.digest()) : form;
    }

    private static List<Line> members(Mapping mapping, boolean onlyListed, boolean listsDocument) {
        Map<Column, String> renames =
                mapping.renames().stream().collect(Collectors.toMap(Mapping.Rename::column, Mapping.Rename::to));
        return Stream.concat(
                        mapping.listed().stream(), mapping.renames().stream().map(Mapping.Rename::column))
                .filter(Column::standsForMember)
                .distinct()
                .map(member -> new Line(
                        member.name(),
                        "",
                        onlyListed == (listsDocument || mapping.listed().contains(member)),
                        renames.getOrDefault(member, ""),
                        false,
                        0))
                .toList();
    }

    ColumnsForm unsaved() {
        return new ColumnsForm(lines, others, "");
    }

    /** Whether the user has changed nothing, so that the saved mapping is to stay exactly as it is. */
    boolean unchanged() {
        return digest().equals(saved);
    }

    ColumnSpec toSpec() {
        List<Line> named = lines.stream().filter(line -> !line.name().isBlank()).toList();
        if (named.stream().noneMatch(Line::write) && !others) {
            throw Refusal.invalid("No column is written.", "Tick at least one.");
        }
        List<String> listed = named.stream()
                .filter(line -> line.write() != others)
                .map(Line::name)
                .toList();
        Map<String, String> renames = new HashMap<>();
        named.stream()
                .filter(line -> line.write()
                        && !line.rename().isBlank()
                        && !line.rename().strip().equals(line.name()))
                .forEach(line -> renames.put(line.name(), line.rename().strip()));
        return new ColumnSpec(others ? null : listed, others ? listed : List.of(), renames);
    }

    List<String> keys() {
        return lines.stream()
                .filter(Line::key)
                .sorted(Comparator.comparingInt(Line::keyOrder))
                .map(Line::name)
                .toList();
    }

    private String digest() {
        return DigestUtils.md5DigestAsHex((others + lines.toString()).getBytes(UTF_8));
    }
}
