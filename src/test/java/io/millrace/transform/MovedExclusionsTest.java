package io.millrace.transform;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.engine.coverage.CapturePlan;
import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Mapping.Selection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an entity that excludes ssn writes after a migration, where columns have no lasting ids. */
class MovedExclusionsTest {
    private static final TableName PEOPLE = new TableName("shop", "people");
    private static final String BEFORE = "id:INT city note ssn age:INT";

    @ParameterizedTest
    @CsvSource({
        "ssn and note exchange names,     id:INT city ssn note age:INT,      id age",
        "they are also reordered,         age:INT note id:INT ssn city,      id age",
        "ssn takes its neighbour's name,  id:INT city note age:INT,          id age",
        "it takes city's name and place,  id:INT city note age:INT new,      id age",
        "it takes age's name and place,   id:INT city note ssn:INT age,      id",
        "nothing changes,                 id:INT city note ssn age:INT,      id city note age",
        "a column is added,               id:INT city new note ssn age:INT,  id city note age",
        "a neighbour is dropped,          id:INT city ssn age:INT,           id city age",
        "a neighbour is renamed,          id:INT city memo ssn age:INT,      id city age",
        "a neighbour is retyped,          id:INT city note ssn age,          id city note age"
    })
    void aColumnIsWithheldIfItMayBeTheExcludedOne(String migration, String after, String written) {
        String[] expected = written.split(" ");
        for (long tableId : List.of(TableSchema.NO_ID, 10L)) {
            TableSchema before = table(tableId, BEFORE);
            TableSchema now = table(tableId == TableSchema.NO_ID ? tableId : 11, after);
            Mapping excluding = allBut(before, before.column("ssn").orElseThrow());
            assertThat(fields(excluding.tracing(now), now)).as(migration).containsExactlyInAnyOrder(expected);

            // Before the next look, a change carries the columns that any of the entities uses.
            Mapping other = new Mapping(now.id(), Selection.ONLY_LISTED, allOfBut(now, "ssn"), List.of(), List.of());
            TableSchema captured =
                    new CapturePlan(Map.of(PEOPLE, Set.of(excluding, other)), Map.of(), false).narrow(now);
            assertThat(fields(excluding, captured)).as(migration).isSubsetOf(expected);
            assertThat(fields(other, captured)).isEqualTo(fields(other, now));
        }
    }

    private static Mapping allBut(TableSchema table, Column excluded) {
        return new Mapping(table.id(), Selection.ALL_BUT_LISTED, List.of(excluded), List.of(), List.of())
                .tracing(table);
    }

    private static List<Column> allOfBut(TableSchema table, String name) {
        return table.columns().stream()
                .filter(column -> !column.name().equals(name))
                .toList();
    }

    /** Leaves out new names, which are written or not by another rule. */
    private static List<String> fields(Mapping mapping, TableSchema table) {
        return new ColumnMapper(mapping, table)
                .shape().fields().stream()
                        .map(RowShape.Field::name)
                        .filter(BEFORE::contains)
                        .toList();
    }

    /** A column is a text unless a type follows its name. Its id comes from its name, as on MySQL. */
    private static TableSchema table(long id, String columns) {
        return new TableSchema(
                PEOPLE,
                id,
                Stream.of(columns.split(" "))
                        .map(column -> column.split(":"))
                        .map(parts -> new Column(
                                parts[0].hashCode(),
                                parts[0],
                                parts.length > 1 ? DataType.valueOf(parts[1]) : DataType.STRING,
                                "",
                                true))
                        .toList());
    }
}
