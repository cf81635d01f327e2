package io.millrace.engine.nested;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Settings;
import io.millrace.source.RowFinder.RowQuery;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each parent here has as many children as its id says. */
class DocumentBuilderTest {
    private static final Column ID = new Column(1, "id", DataType.INT, "integer", true);
    private static final Column PARENT = new Column(2, "parent", DataType.INT, "integer", true);
    private static final TableSchema PARENTS = new TableSchema(new TableName("public", "parents"), 1, List.of(ID));
    private static final TableSchema CHILDREN =
            new TableSchema(new TableName("public", "children"), 2, List.of(ID, PARENT));

    private final DocumentBuilder documents = new DocumentBuilder(tree(), Settings.NONE, row -> true);
    private int queries;

    @Test
    void aBatchTakesOneQuery() {
        assertThat(build(0, 2, 2))
                .extracting(document -> document.text(1))
                .containsExactly("[]", "[{\"id\":0},{\"id\":1}]", "[{\"id\":0},{\"id\":1}]");
        assertThat(queries).isOne();
    }

    @Test
    void aBatchWithTooManyRowsIsCutRatherThanADocument() {
        List<Row> built = build(60_000, 60_001, 60_002);

        assertThat(built).hasSize(1);
        assertThat(built.get(0).text(1)).endsWith("{\"id\":59999}]");
    }

    @Test
    void theLimitOfRowsIsExact() {
        assertThat(build(EmbeddedRows.MAX_ROWS)).singleElement().matches(document -> document.hasValue(1));
        assertThat(build(EmbeddedRows.MAX_ROWS + 1)).singleElement().hasToString("('100001', EMBEDS_TOO_MUCH)");
    }

    @Test
    void rowsThatManyDocumentsShareDoNotFillTheHeap() {
        assertThat(build(IntStream.generate(() -> 50_000).limit(1000).toArray()))
                .hasSizeBetween(1, 5);
    }

    private List<Row> build(int... ids) {
        List<Row> parents = IntStream.of(ids)
                .mapToObj(id -> new Row.Builder().add(String.valueOf(id)).build())
                .toList();
        return documents.build(parents, this::findChildren).documents();
    }

    private void findChildren(RowQuery lookup, List<Row> links, ObjIntConsumer<Row> found) {
        queries++;
        long left = lookup.limit();
        for (int index = 0; index < links.size(); index++) {
            String parent = links.get(index).text(0);
            for (int id = 0; id < Integer.parseInt(parent) && left-- > 0; id++) {
                found.accept(
                        new Row.Builder().add(String.valueOf(id)).add(parent).build(), index);
            }
        }
    }

    private static EmbedTree tree() {
        Embed children = new Embed(
                "children",
                CHILDREN.name(),
                List.of(new Embed.Join(ID, PARENT)),
                false,
                List.of(),
                onlyId(CHILDREN),
                List.of());
        return EmbedTree.of(onlyId(PARENTS).withEmbeds(List.of(children)), PARENTS, List.of(CHILDREN));
    }

    private static Mapping onlyId(TableSchema table) {
        return new Mapping(table.id(), Mapping.Selection.ONLY_LISTED, List.of(ID), List.of(), List.of(ID));
    }
}
