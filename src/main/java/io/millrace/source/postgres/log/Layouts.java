package io.millrace.source.postgres.log;

import io.millrace.model.change.Column;
import io.millrace.source.postgres.catalog.Attribute;
import io.millrace.source.postgres.log.RelationMessage.Field;
import io.millrace.source.postgres.value.PgType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/** Completes what the log says of a table from the catalogue: column numbers, base types, generated columns. */
final class Layouts implements Layout.Resolver {
    private final TableFacts catalog;
    private final Map<Long, PgType> baseTypes = new HashMap<>();

    Layouts(TableFacts catalog) {
        this.catalog = catalog;
    }

    @Override
    public Layout.ByTransaction resolve(RelationMessage relation, long transaction) {
        TableFacts.Facts facts = catalog.of(relation, transaction);
        ColumnIds ids = new ColumnIds(
                relation.fields().stream().map(Field::name).toList(), facts.attributes(), facts.moment()::isSettled);
        List<Column> deferrableKey = facts.attributes().stream()
                .filter(attribute -> facts.state().deferrableKey().contains(attribute.number()))
                .map(attribute -> attribute.column(facts.type(attribute.type())))
                .toList();
        return later -> new Layout(
                relation.name(),
                relation.oid(),
                cells(relation, facts.attributes(), oid -> typeOf(facts, oid), ids, later),
                facts.state().wholeOldRows(),
                deferrableKey);
    }

    @Override
    public void noteBaseType(long domain, String builtIn) {
        baseTypes.put(domain, PgType.builtIn(builtIn));
    }

    private PgType typeOf(TableFacts.Facts facts, long oid) {
        PgType type = facts.type(oid);
        return type.equals(PgType.UNKNOWN) ? baseTypes.getOrDefault(oid, type) : type;
    }

    private static List<Layout.Cell> cells(
            RelationMessage relation,
            List<Attribute> attributes,
            LongFunction<PgType> types,
            ColumnIds ids,
            long transaction) {
        List<Field> fields = relation.fields();
        List<Attribute> generated =
                attributes.stream().filter(Attribute::generated).toList();
        List<Integer> arrayKeys = attributes.stream()
                .filter(Attribute::arrayKey)
                .map(Attribute::number)
                .toList();
        Deque<Attribute> unsent = new ArrayDeque<>(generated);
        unsent.removeIf(
                attribute -> fields.stream().anyMatch(field -> field.name().equals(attribute.name())));
        List<Layout.Cell> cells = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            int id = ids.of(i, transaction);
            while (!unsent.isEmpty() && unsent.getFirst().number() < id) {
                cells.add(unsent(unsent.removeFirst(), types));
            }
            PgType sent = types.apply(fields.get(i).type());
            PgType type = arrayKeys.contains(id) ? sent.inKey() : sent;
            boolean logged = generated.stream().noneMatch(attribute -> attribute.number() == id);
            cells.add(new Layout.Cell(
                    new Column(id, fields.get(i).name(), type.dataType(), type.name(), logged), type, i));
        }
        unsent.forEach(attribute -> cells.add(unsent(attribute, types)));
        return cells;
    }

    private static Layout.Cell unsent(Attribute attribute, LongFunction<PgType> types) {
        PgType type = types.apply(attribute.type());
        return new Layout.Cell(attribute.column(type), type, Layout.NOT_SENT);
    }
}
