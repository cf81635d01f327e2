package io.millrace.transform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Mapping.Selection;
import java.util.List;
import org.junit.jupiter.api.Test;

class ColumnMapperTest {
    private static final Column ID = column(1, "id");
    private static final Column NAME = column(2, "name");
    private static final Column SECRET = column(3, "secret");
    private static final Mapping WITHOUT_SECRET =
            new Mapping(10, Selection.ALL_BUT_LISTED, List.of(SECRET), List.of(), List.of(ID));

    @Test
    void anExcludedColumnStaysExcludedWhenRenamedMadeAgainOrInDoubt() {
        assertThat(fields(WITHOUT_SECRET, 10, ID, column(3, "renamed"))).containsExactly("id");
        assertThat(fields(WITHOUT_SECRET, 10, ID, column(4, "secret"))).containsExactly("id");
        assertThat(fields(WITHOUT_SECRET, 10, ID, column(Column.UNKNOWN_ID, "which")))
                .containsExactly("id");
    }

    @Test
    void aColumnWithoutAnIdIsWrittenIfTheExcludedOneCannotBeBetweenItsNeighbours() {
        Column note = column(5, "note");
        Column replaced = column(Column.UNKNOWN_ID, "tax");
        Mapping now = WITHOUT_SECRET.tracing(table(10, ID, NAME, SECRET, note, column(6, "tax")));

        assertThat(fields(now, 10, ID, replaced, NAME, note)).containsExactly("id", "tax", "name", "note");
        assertThat(new ColumnMapper(now, table(10, ID, NAME, replaced, note)).withheld())
                .containsExactly(replaced);
    }

    @Test
    void idsMeanNothingInATableThatWasMadeAgain() {
        assertThat(fields(WITHOUT_SECRET, 11, column(1, "secret"), column(2, "id"), column(3, "name")))
                .containsExactly("id", "name");
    }

    @Test
    void aChangeOfTheFormerTableKeepsOutTheColumnThatWasExcludedThere() {
        Mapping restored = WITHOUT_SECRET.tracing(table(10, ID, NAME, SECRET)).tracing(table(11, ID, NAME, SECRET));

        assertThat(fields(restored, 10, ID, column(SECRET.id(), "name"))).containsExactly("id");
    }

    @Test
    void onlyAnEntityWithoutAListOfColumnsGainsOne() {
        Mapping listed = new Mapping(10, Selection.ONLY_LISTED, List.of(NAME, ID), List.of(), List.of(ID));
        assertThat(fields(listed, 10, ID, NAME, column(4, "added"))).containsExactly("name", "id");
        assertThat(fields(WITHOUT_SECRET, 10, ID, NAME, column(4, "added"))).containsExactly("id", "name", "added");
    }

    @Test
    void aGeneratedColumnThatCameAfterTheSaveStaysOutAlsoUnderAWrittenName() {
        Mapping saved = WITHOUT_SECRET.tracing(table(10, ID, NAME, SECRET));
        Column added = new Column(4, "added", NAME.type(), NAME.sourceType(), false);
        Column remade = new Column(2, "name", NAME.type(), NAME.sourceType(), false);

        assertThat(fields(saved, 10, ID, NAME, SECRET, added)).containsExactly("id", "name");
        assertThat(fields(saved.tracing(table(11, ID, remade, SECRET)), 11, ID, remade, SECRET))
                .containsExactly("id");
    }

    @Test
    void aChosenNameSurvivesARenameAtTheSource() {
        Mapping renaming = new Mapping(
                10, Selection.ALL_BUT_LISTED, List.of(), List.of(new Mapping.Rename(NAME, "full_name")), List.of(ID));
        assertThat(fields(renaming, 10, ID, column(2, "label"))).containsExactly("id", "full_name");
        assertThatThrownBy(() -> fields(renaming, 10, ID, NAME, column(4, "full_name")))
                .hasMessageContaining("both be written as 'full_name'");
    }

    @Test
    void aNameMeansTheColumnThatHasItAndOnlyOtherwiseTheRenamedOne() {
        Mapping listed = new Mapping(10, Selection.ONLY_LISTED, List.of(ID, NAME), List.of(), List.of(ID));
        Column retired = column(2, "name_old");

        assertThat(new ColumnMapper(listed, table(10, ID, retired)).columnIds()).containsEntry("name", 2);
        assertThat(fields(listed, 10, ID, retired)).containsExactly("id", "name");
        assertThat(new ColumnMapper(listed, table(10, ID, retired, column(4, "name"))).columnIds())
                .containsEntry("name", 4);
    }

    @Test
    void aLateChangeHasTheColumnOfItsTimeButADroppedColumnDoesNotBringTheOldOneBack() {
        Column retired = column(2, "name_old");
        Mapping replaced = new Mapping(10, Selection.ONLY_LISTED, List.of(ID, NAME), List.of(), List.of(ID))
                .tracing(table(10, ID, retired, column(4, "name")));

        assertThat(fields(replaced, 10, ID, retired)).containsExactly("id", "name");
        assertThat(fields(replaced.tracing(table(10, ID, retired)), 10, ID, retired))
                .containsExactly("id");
    }

    @Test
    void anExclusionCoversEveryColumnThatHadItsNameAlsoAfterSavingAgain() {
        Column retired = column(3, "secret_old");
        TableSchema replaced = table(10, ID, NAME, retired, column(4, "secret"));
        Mapping traced = WITHOUT_SECRET.tracing(table(10, ID, NAME, SECRET)).tracing(replaced);
        Mapping saved = new Mapping(10, Selection.ALL_BUT_LISTED, List.of(column(4, "secret")), List.of(), List.of(ID))
                .inheritingExclusions(traced.trace(), replaced);

        for (Mapping mapping : List.of(traced, saved)) {
            assertThat(fields(mapping, 10, ID, retired, column(4, "renamed"), column(5, "added")))
                    .containsExactly("id", "added");
        }
    }

    @Test
    void anExclusionThatIsLostLetsNoUnknownColumnIn() {
        Mapping traced = WITHOUT_SECRET.tracing(table(10, ID, NAME, SECRET));
        TableSchema now = table(10, ID, NAME, column(4, "maybe"));
        assertThat(ColumnMapper.narrow(now, List.of(traced)).columns()).containsExactly(ID, NAME);
        assertThat(fields(traced.tracing(now), 10, ID, NAME, column(4, "maybe")))
                .containsExactly("id", "name");
    }

    @Test
    void anExcludedKeyIsReadButNotWritten() {
        Mapping mapping = new Mapping(10, Selection.ONLY_LISTED, List.of(NAME), List.of(), List.of(ID));
        assertThat(new ColumnMapper(mapping, table(10, ID, NAME, SECRET)).usedColumns())
                .containsExactly(ID, NAME);
        assertThat(fields(mapping, 10, ID, NAME)).containsExactly("name");
        assertThatThrownBy(() -> fields(mapping, 10, NAME)).hasMessageContaining("key column 'id' is no longer");
    }

    private static List<String> fields(Mapping mapping, long tableId, Column... columns) {
        return new ColumnMapper(mapping, table(tableId, columns))
                .shape().fields().stream().map(RowShape.Field::name).toList();
    }

    private static TableSchema table(long id, Column... columns) {
        return new TableSchema(new TableName("public", "t"), id, List.of(columns));
    }

    private static Column column(int id, String name) {
        return new Column(id, name, DataType.STRING, "text", true);
    }
}
