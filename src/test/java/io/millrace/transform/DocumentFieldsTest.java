package io.millrace.transform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Mapping.Selection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which fields of a document the journal must carry. */
class DocumentFieldsTest {
    private static final Column ID = new Column(1, "_id", DataType.STRING, "id", true);
    private static final Column DOCUMENT = new Column(2, "_doc", DataType.MAP, Column.DOCUMENT, true);
    private static final TableSchema TABLE = new TableSchema(new TableName("shop", "c"), 1, List.of(ID, DOCUMENT));

    @Test
    void aFieldIsCarriedIfAnyEntityWritesIt() {
        assertThat(carried(excluding("a", "b"), excluding("b", "c"))).containsExactly("a", "c");
        assertThat(carried(excluding("a", "b"), listing("a"))).containsExactly("a", "c");
        assertThat(carried(listing("a"), listing("b"))).containsExactly("a", "b");
        assertThat(carried(listing("a b", "", "%c"))).isEmpty();
        assertThat(carried(excluding("a"), excluding())).containsExactly("a", "b", "c");
    }

    @Test
    void aFieldIsCarriedIfAnExpressionMayReadIt() {
        Mapping none = excluding("a", "b", "c");
        assertThat(carried(where(none, "has(row._doc.a) && row['_doc']['b'].c == row._id")))
                .containsExactly("a", "b");
        assertThat(carried(where(listing(), "row._doc.c"))).containsExactly("c");
        assertThat(carried(where(none, "row._doc[row._id]"))).containsExactly("a", "b", "c");
        assertThat(carried(where(none, "'a' in row._doc"))).containsExactly("a", "b", "c");
    }

    @Test
    void aNewExpressionDoesNotTakeAFieldThatWasLeftOutForMissing() {
        TableSchema logged = ColumnMapper.narrowWithMembers(TABLE, List.of(excluding("a")));

        assertThat(new ColumnMapper(where(excluding("a"), "has(row._doc.b)"), logged)
                        .shape()
                        .spreads())
                .isTrue();
        assertThatThrownBy(new ColumnMapper(where(excluding("a"), "has(row._doc.a)"), logged)::shape)
                .hasMessageContaining("no entity used");
    }

    private static List<String> carried(Mapping... mappings) {
        Column document = ColumnMapper.narrowWithMembers(TABLE, List.of(mappings))
                .columns()
                .get(1);
        return Stream.of("a", "b", "c").filter(document.heldMembers()::has).toList();
    }

    private static Mapping excluding(String... names) {
        List<Column> listed = Stream.of(names).map(Column::member).toList();
        return new Mapping(1, Selection.ALL_BUT_LISTED, listed, List.of(), List.of(ID));
    }

    private static Mapping listing(String... names) {
        List<Column> listed = Stream.concat(Stream.of(ID), Stream.of(names).map(Column::member))
                .toList();
        return new Mapping(1, Selection.ONLY_LISTED, listed, List.of(), List.of(ID));
    }

    private static Mapping where(Mapping mapping, String text) {
        return mapping.withExpressions(Optional.of(new Mapping.Expression(text, List.of(DOCUMENT))), List.of());
    }
}
