package io.millrace.engine.nested;

import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.model.change.Row;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.source.EmbeddingSource;
import io.millrace.source.RowFinder;
import io.millrace.source.Source;
import io.millrace.transform.Transforms;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** Builds nested documents in batches, whose size adapts to how much the documents embed. It is not thread-safe. */
public final class DocumentBuilder {
    private static final int PREVIEW_BYTES = 4 << 20;
    static final int MAX_BATCH = 2000;
    static final int ENOUGH_BYTES = 2 << 20;

    private final EmbedTree tree;
    private final DocumentWriter writer;
    private final Predicate<Row> isWanted;
    private int batchSize = MAX_BATCH;

    /** @param isWanted false for a row that the filter will drop, so that no embedded rows are read for it */
    DocumentBuilder(EmbedTree tree, Settings settings, Predicate<Row> isWanted) {
        this.isWanted = isWanted;
        this.tree = tree;
        writer = new DocumentWriter(tree, settings.get(Setting.BINARY_ENCODING));
    }

    static DocumentBuilder of(RoutePart routePart, EmbedTree tree, Transforms transforms) {
        RowShaper shaper = new RowShaper(routePart, tree.wide(), transforms);
        return new DocumentBuilder(tree, routePart.destination().settings(), shaper::mayKeep);
    }

    /** Returns the rows, which have the columns of {@code schema}, as documents with what they embed now. */
    public static List<Row> preview(
            Source source, TableSchema schema, Mapping mapping, Settings settings, List<Row> rows) {
        List<Embed> embeds = Embed.flatten(mapping.embeds());
        if (embeds.isEmpty()) {
            return rows;
        }
        Map<TableName, Table> tables = source.catalog()
                .describe(embeds.stream().map(Embed::table).distinct().toList());
        List<TableSchema> embedded = embeds.stream()
                .map(embed -> EmbedNode.select(
                        embed, Objects.requireNonNull(tables.get(embed.table())).schema()))
                .toList();
        DocumentBuilder documents = new DocumentBuilder(EmbedTree.of(mapping, schema, embedded), settings, row -> true);
        RowFinder finder = EmbeddingSource.require(source).finder(List.of());
        List<Row> built = new ArrayList<>();
        while (built.size() < rows.size()
                && built.stream().mapToLong(Row::byteSize).sum() < PREVIEW_BYTES) {
            built.addAll(documents
                    .build(rows.subList(built.size(), rows.size()), finder)
                    .documents());
        }
        return built;
    }

    /** Builds the documents of the first few root rows: at least one, and no more once they take a few megabytes. */
    Built build(List<Row> roots, RowFinder finder) {
        List<Row> batch = roots.subList(0, Math.min(batchSize, roots.size()));
        EmbeddedRows embeddedRows = read(batch, finder);
        while (embeddedRows.fullness() > 1 && batch.size() > 1) {
            batchSize = Math.max(1, batch.size() / 4);
            batch = batch.subList(0, batchSize);
            embeddedRows = read(batch, finder);
        }
        List<Row> documents = new ArrayList<>();
        long bytes = 0;
        while (documents.size() < batch.size() && bytes < ENOUGH_BYTES) {
            Row document = writer.write(batch.get(documents.size()), embeddedRows);
            documents.add(document);
            bytes += document.byteSize();
        }
        if (documents.size() < batch.size()) {
            batchSize = documents.size();
        } else if (embeddedRows.fullness() < 0.4 && bytes < 0.4 * ENOUGH_BYTES) {
            batchSize = Math.min(MAX_BATCH, Math.max(batchSize, 2 * batch.size()));
        }
        return new Built(documents, embeddedRows);
    }

    private EmbeddedRows read(List<Row> roots, RowFinder finder) {
        return new EmbeddedRows(
                finder, tree.top(), roots.stream().filter(isWanted).toList());
    }

    record Built(List<Row> documents, EmbeddedRows embeddedRows) {}
}
