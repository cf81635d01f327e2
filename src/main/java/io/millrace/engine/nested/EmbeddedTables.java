package io.millrace.engine.nested;

import io.millrace.engine.route.NestedSchema;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.TableFit;
import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import io.millrace.source.Baseline;
import io.millrace.source.Catalog;
import io.millrace.source.DescribedTable;
import io.millrace.source.TableCheck;
import io.millrace.transform.ColumnMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Describes an entity's embedded tables for a copy, and applies the table watch's checks to them. */
public final class EmbeddedTables {
    private EmbeddedTables() {}

    /**
     * Returns the form that a copy gives the entity's documents, and throws if an embedded table no longer fits.
     *
     * @param describer passes a table's description to the consumer
     */
    public static NestedSchema describe(
            RoutePart routePart,
            TableSchema root,
            BiConsumer<TableName, Consumer<DescribedTable>> describer,
            Catalog catalog) {
        Mapping mapping = routePart.route().mapping();
        List<TableSchema> embedded = new ArrayList<>();
        List<Baseline> baselines = new ArrayList<>();
        for (Embed embed : Embed.flatten(mapping.embeds())) {
            describer.accept(embed.table(), described -> {
                embedded.add(EmbedNode.select(embed, described.table().schema()));
                baselines.add(described.baseline());
                if (routePart.needsLog()) {
                    requireFollowable(embed, described.table(), catalog);
                }
            });
        }
        boolean sealed =
                EmbedTree.of(mapping, root, embedded).all().stream().anyMatch(EmbedNode::notesHoldUnwrittenColumns);
        return new NestedSchema(
                root.withColumns(new ColumnMapper(mapping, root).usedColumns()),
                embedded,
                baselines,
                sealed ? Boolean.TRUE : null);
    }

    /**
     * Returns the schema with the baselines to store for the next check. Throws {@link DocumentsOutdatedException} if
     * the documents must be built again, and a problem if they cannot be built.
     *
     * @param checks one for each of the baselines
     */
    public static NestedSchema review(
            Mapping mapping, NestedSchema copied, TableCheck.Intact root, List<TableCheck> checks, Catalog catalog) {
        TableSchema rootTable = root.table().schema();
        requireAsCopied(ColumnMapper.narrow(rootTable, List.of(mapping)), copied.root(), root);
        List<Embed> all = Embed.flatten(mapping.embeds());
        List<Baseline> baselines = new ArrayList<>();
        for (int i = 0; i < checks.size(); i++) {
            TableCheck check = checks.get(i);
            if (check instanceof TableCheck.Gone gone) {
                throw gone.problem().exception();
            } else if (check instanceof TableCheck.ChangesMissed missed) {
                throw DocumentsOutdatedException.because(missed.reason());
            } else if (check instanceof TableCheck.Intact intact) {
                TableSchema read = EmbedNode.select(all.get(i), intact.table().schema());
                requireFollowable(all.get(i), intact.table(), catalog);
                requireAsCopied(read, copied.embedded().get(i), intact);
                baselines.add(intact.baseline());
            }
        }
        return new NestedSchema(copied.root(), copied.embedded(), baselines, copied.sealedNotes());
    }

    /**
     * Returns whether the copy's notes show a column that an embed's {@code exclude} names, as the notes of earlier
     * releases do.
     */
    public static boolean notesShowExcluded(Mapping mapping, NestedSchema copied) {
        return !copied.sealsNotes()
                && EmbedTree.of(mapping, copied).all().stream()
                        .filter(node -> node.embed().mapping().selection() == Mapping.Selection.ALL_BUT_LISTED)
                        .anyMatch(EmbedNode::notesHoldUnwrittenColumns);
    }

    private static void requireAsCopied(TableSchema read, TableSchema copied, TableCheck.Intact check) {
        if (!read.equals(copied)
                || read.columns().stream().map(Column::id).anyMatch(check.rewrittenColumns()::contains)) {
            throw DocumentsOutdatedException.columnsOf(read.name());
        }
    }

    public static void requireFollowable(Embed embed, Table table, Catalog catalog) {
        TableFit.require(table, new ColumnMapper(embed.logged(), table.schema()).shape(), List.of(), catalog);
    }
}
