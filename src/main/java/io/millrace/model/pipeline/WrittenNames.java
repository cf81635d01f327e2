package io.millrace.model.pipeline;

import io.millrace.model.change.Column;
import io.millrace.model.change.Lineage;
import io.millrace.model.change.TableSchema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The names under which a mapping with exclusions writes the columns of a table without column ids. Such a mapping lists
 * the columns that it was saved with, and these names keep them written when they are renamed.
 *
 * @param holders for each name, what the column that last had it was called at the last look
 */
public record WrittenNames(Map<String, String> holders) {
    static final WrittenNames NONE = new WrittenNames(Map.of());

    boolean contains(String name) {
        return holders.containsKey(name);
    }

    /** Returns whether the column has had one of the names since the lineage's last break. */
    boolean covers(Column column, Lineage lineage) {
        return lineage.explainedSteps().stream().anyMatch(step -> contains(step.nameOf(column.name())));
    }

    WrittenNames with(Iterable<String> names) {
        Map<String, String> next = new HashMap<>(holders);
        names.forEach(name -> next.putIfAbsent(name, name));
        return new WrittenNames(next);
    }

    /** Returns the column that has the name, or else the one that had it last. */
    Optional<Column> holderOf(String name, TableSchema table, Lineage lineage, List<Column> lastLook) {
        long layout = Lineage.startingAt(lastLook).layout();
        Lineage.Step then = lineage.steps().stream()
                .filter(step -> step.layout() == layout)
                .reduce((earlier, later) -> later)
                .orElse(new Lineage.Step(layout, Map.of()));
        return table.column(name)
                .or(() -> table.columns().stream()
                        .filter(column -> then.nameOf(column.name()).equals(holders.get(name)))
                        .findFirst());
    }

    /** Returns the names after a look at the whole table. One whose column is gone stands for itself again. */
    WrittenNames after(TableSchema table, Lineage lineage, List<Column> lastLook) {
        Map<String, String> next = new HashMap<>(holders);
        next.replaceAll((name, holder) ->
                holderOf(name, table, lineage, lastLook).map(Column::name).orElse(name));
        return new WrittenNames(next);
    }
}
