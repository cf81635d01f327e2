package io.millrace.transform;

import static io.millrace.transform.SampleRow.TRANSFORMS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape.Field;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class RowTransformTest {
    private final SampleRow sample = new SampleRow()
            .with("id", DataType.INT, "7")
            .with("name", DataType.STRING, "Ada")
            .with("seats", DataType.INT, "4");
    private final Mapping mapping = sample.mapping(
            "row.seats > 2", new TreeMap<>(Map.of("each", "8 / row.seats", "label", "'#' + string(row.id)")));

    @Test
    void withoutExpressionsARowPassesAsItIs() {
        RowTransform transform = sample.transform("", Map.of());
        Row row = sample.row();

        assertThat(transform.isIdentity()).isTrue();
        assertThat(transform.apply(row)).isSameAs(row);
    }

    @Test
    void whatNeedsAnUnchangedCellIsUnchanged() {
        RowTransform transform = TRANSFORMS.of(mapping, sample.table());
        Row old = new Row.Builder().add("7").addUnchanged().addUnchanged().build();

        assertThat(transform.inputCells()).containsExactly(0, 2);
        assertThat(transform.canJudge(old)).isFalse();
        assertThat(transform.apply(old)).hasToString("('7', UNCHANGED, UNCHANGED, UNCHANGED, '#7')");
    }

    @Test
    void aRowThatFailedLeavesNothingInTheNext() {
        RowTransform transform = TRANSFORMS.of(mapping, sample.table());
        Row failing = new Row.Builder().add("1").add("Bob").add("0").build();

        assertThatThrownBy(() -> transform.apply(failing)).isInstanceOf(BadRowException.class);
        assertThat(transform.apply(sample.row())).hasToString("('7', 'Ada', '4', '2', '#7')");
    }

    @Test
    void aRenamedAndMovedColumnIsReadUntilAnotherTakesItsName() {
        Column places = column(3, "places", DataType.LONG);
        Column id = column(1, "id", DataType.INT);
        Row row = new Row.Builder().add("8").add("7").add("2").build();

        RowTransform renamed = TRANSFORMS.of(mapping, table(places, id, column(4, "other", DataType.INT)));
        assertThat(renamed.matches(row)).isTrue();
        assertThat(renamed.apply(row)).hasToString("('8', '7', '2', '1', '#7')");

        RowTransform replaced = TRANSFORMS.of(mapping, table(places, id, column(4, "seats", DataType.INT)));
        assertThat(replaced.matches(row)).isFalse();
        assertThat(replaced.apply(row)).hasToString("('8', '7', '2', '4', '#7')");
    }

    @Test
    void aDroppedOrRetypedInputAsksForTheEntityToBeSavedAgain() {
        Column id = column(1, "id", DataType.INT);

        assertThatThrownBy(() -> TRANSFORMS.of(mapping, table(id))).hasMessageContainingAll("'seats'", "no longer in");
        assertThatThrownBy(() -> TRANSFORMS.of(mapping, table(id, column(3, "seats", DataType.BIG_DECIMAL))))
                .hasMessageContainingAll("computed.each", "Save the entity again");
    }

    @Test
    void anExcludedInputIsReadButNotWritten() {
        List<Column> columns = sample.table().columns();
        Mapping masking = TRANSFORMS.validate(
                new Mapping(
                        1, Mapping.Selection.ALL_BUT_LISTED, columns.subList(1, 3), List.of(), columns.subList(0, 1)),
                sample.table(),
                "",
                Map.of("name", "mask(row.name)"));
        ColumnMapper mapper = new ColumnMapper(masking, sample.table());

        assertThat(mapper.usedColumns()).extracting(Column::name).containsExactly("id", "name");
        assertThat(mapper.shape().fields()).extracting(Field::cell).containsExactly(0, 3);
    }

    @Test
    void theShapeTellsWhatIsNotRepeatable() {
        RowTransform transform = sample.transform("", Map.of("at", "date(now())", "twice", "row.seats * 2"));

        assertThat(transform.shape().fields().stream().filter(field -> !field.repeatable()))
                .extracting(Field::name)
                .containsExactly("at");
    }

    private TableSchema table(Column... columns) {
        return sample.table().withColumns(List.of(columns));
    }

    private static Column column(int id, String name, DataType type) {
        return new Column(id, name, type, "any", true);
    }
}
