package io.millrace.service.validation;

import static io.millrace.model.problem.Fix.set;
import static io.millrace.model.problem.Fix.setting;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Operation;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.Table;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Embed;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Names;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.EmbedSpec;
import io.millrace.service.spec.Refusals;
import io.millrace.service.spec.TableSelector;
import io.millrace.source.Catalog;
import io.millrace.source.EmbeddingSource;
import io.millrace.transform.ColumnMapper;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Builds {@link Embed}s from their specs, and refuses those whose documents could not be kept right. */
final class EmbedValidator {
    private final EntityDraft draft;
    private final Catalog catalog;
    private final List<Embed> saved;
    private final boolean snapshotOnly;

    /** @param saved the embeds that these replace */
    EmbedValidator(EntityDraft draft, Catalog catalog, boolean snapshotOnly, List<Embed> saved) {
        this.draft = draft;
        this.catalog = catalog;
        this.saved = Embed.flatten(saved);
        this.snapshotOnly = snapshotOnly;
    }

    /** @param appends whether the route writes anything in which a repeated write would show */
    static void checkRoute(List<Embed> embeds, List<Column> keys, Set<Operation> allowed, boolean appends) {
        if (embeds.isEmpty()) {
            return;
        }
        if (appends) {
            throw Refusal.invalid(
                    "'embed' needs outputs that mirror the table. A document is built from the source as it is now, and may"
                            + " be written more than once, so it is no entry for a stream, a list or an APPEND output.",
                    "Name only a redis target with MIRROR outputs, and append from an entity without 'embed'.");
        }
        if (keys.isEmpty()) {
            throw Refusal.invalid(
                    "'embed' needs a key by which a document is found again.",
                    Fix.of("Name its columns in {}.", setting("keyMapping.keys")));
        }
        if (!allowed.containsAll(Set.of(Operation.INSERT, Operation.UPDATE))) {
            throw Refusal.invalid(
                    "'embed' writes a whole document whenever a part of it changes, so it needs INSERT and UPDATE.",
                    "Add both to allowedOperations.");
        }
    }

    List<Embed> validate(Table table, List<EmbedSpec> specs) {
        if (specs.isEmpty()) {
            return List.of();
        }
        if (count(specs, 1) > Embed.MAX_COUNT) {
            throw Refusal.invalid(
                    "The entity has more than " + Embed.MAX_COUNT + " embeds.", "Split it into several entities.");
        }
        return below(table, side(table), specs);
    }

    private static int count(List<EmbedSpec> specs, int depth) {
        if (!specs.isEmpty() && depth > Embed.MAX_DEPTH) {
            throw Refusal.invalid(
                    "'embed' goes more than " + Embed.MAX_DEPTH + " levels deep.",
                    "Give the deepest tables an entity of their own.");
        }
        return specs.stream()
                .mapToInt(spec -> 1 + count(spec.embed(), depth + 1))
                .sum();
    }

    private List<Embed> below(Table table, JoinResolver.Side side, List<EmbedSpec> specs) {
        List<Embed> embeds = Refusals.each("embed", specs, spec -> embed(side, spec));
        if (embeds.stream().map(Embed::name).distinct().count() < embeds.size()) {
            throw Refusal.invalid(
                    "Two embeds of " + table.schema().name() + " have the same 'as'.", "Give each a name of its own.");
        }
        embeds.forEach(embed -> rules(table).checkReadable(embed.parentColumns()));
        return embeds;
    }

    private Embed embed(JoinResolver.Side parent, EmbedSpec spec) {
        String name = Names.checked("embed.as", spec.as());
        Table table = describe(spec.table());
        JoinResolver.Side child = side(table);
        JoinResolver choice = new JoinResolver(parent, child);
        List<Embed.Join> joins = choice.choose(spec.on());
        joins.forEach(join -> checkJoin(name, join));
        Embed embed = new Embed(
                name,
                table.schema().name(),
                joins,
                choice.matchesAtMostOne(joins),
                spec.orderBy().stream().map(text -> order(child, text)).toList(),
                mapping(spec, table),
                below(table, child, spec.embed()));
        check(embed, table);
        return embed;
    }

    private Mapping mapping(EmbedSpec spec, Table table) {
        List<Column> key = rules(table).defaultKey();
        Optional<Mapping> before = saved.stream()
                .filter(embed -> embed.name().equals(spec.as())
                        && embed.table().equals(table.schema().name()))
                .findFirst()
                .map(Embed::mapping);
        return before.map(mapping -> new UnchangedColumns(draft, mapping, table.schema()))
                .flatMap(columns -> columns.ifExportedAs(spec.selection(), UnchangedColumns.names(key))
                        .or(() -> columns.ifStillInDoubt(spec.selection(), List.of(), key)))
                .orElseGet(() -> {
                    Mapping mapping = new ColumnResolver(spec.selection(), List.of()).applyTo(table.schema(), key);
                    return before.map(earlier -> mapping.inheritingExclusions(earlier.trace(), table.schema()))
                            .orElse(mapping);
                });
    }

    private Table describe(String text) {
        TableSelector selector = TableSelector.parse(TableSelector.qualified(text, catalog.defaultSchema()));
        Table table = selector.pattern()
                ? null
                : catalog.describe(List.of(selector.name())).get(selector.name());
        if (table == null) {
            throw Refusal.invalid(
                    "'embed' names " + Refusal.quote(text) + ", which is no table of the source.",
                    Refusal.suggest(
                            text,
                            catalog.tables(selector.name().schema()).stream()
                                    .map(TableName::toString)
                                    .toList()));
        }
        return table;
    }

    private void checkJoin(String name, Embed.Join join) {
        if (!EmbeddingSource.require(catalog).canJoin(join.parent(), join.child()) || isJson(join.parent())) {
            throw Refusal.invalid(
                    "The embed '" + name + "' cannot join " + typed(join.parent()) + " with " + typed(join.child())
                            + ".",
                    "In 'on', name columns of the same type, which is neither JSON nor an array.");
        }
        if (!snapshotOnly && !(join.parent().logged() && join.child().logged())) {
            throw Refusal.invalid(
                    "The embed '" + name
                            + "' joins on a generated column, whose values the source's log does not carry.",
                    Fix.of("In 'on', name ordinary columns, or {}.", set("snapshotOnly", true)));
        }
    }

    private static Embed.Order order(JoinResolver.Side table, String text) {
        boolean descending = table.table().column(text).isEmpty()
                && text.toLowerCase(Locale.ROOT).endsWith(EmbedSpec.DESCENDING);
        Column column = table.column(
                "orderBy", descending ? text.substring(0, text.length() - EmbedSpec.DESCENDING.length()) : text);
        if (isJson(column)) {
            throw Refusal.invalid("'orderBy' cannot sort by " + typed(column) + ".", "Name a column of a plain type.");
        }
        return new Embed.Order(column, descending);
    }

    private void check(Embed embed, Table table) {
        List<Column> key = embed.mapping().keys();
        if (key.isEmpty() || table.kind() == Table.Kind.VIEW) {
            throw Refusal.invalid(
                    embed.table() + " cannot be embedded: it has no key by which its rows are told apart and sorted.",
                    "Embed a table with a primary key or a unique, non-null index.");
        }
        ColumnMapper mapper = new ColumnMapper(embed.mapping(), table.schema());
        for (RowShape.Field field : mapper.shape().fields()) {
            if (embed.embeds().stream().anyMatch(inner -> inner.name().equals(field.name()))) {
                throw Refusal.invalid(
                        "A column and an embed of " + embed.table() + " would both be written as '" + field.name()
                                + "'.",
                        "Choose another 'as', or exclude the column.");
            }
        }
        rules(table)
                .checkReadable(Stream.of(
                                mapper.usedColumns().stream(),
                                embed.childColumns().stream(),
                                embed.orderBy().stream().map(Embed.Order::column))
                        .flatMap(columns -> columns)
                        .distinct()
                        .toList());
        if (!snapshotOnly) {
            rules(table).checkFollowable(key);
        }
    }

    private JoinResolver.Side side(Table table) {
        return new JoinResolver.Side(
                table.schema(), EmbeddingSource.require(catalog).relationships(table));
    }

    private TableRules rules(Table table) {
        return new TableRules(catalog, table);
    }

    private static boolean isJson(Column column) {
        return column.type() == DataType.MAP || column.type() == DataType.ARRAY;
    }

    private static String typed(Column column) {
        return "'" + column.name() + "' (" + column.sourceType() + ")";
    }
}
