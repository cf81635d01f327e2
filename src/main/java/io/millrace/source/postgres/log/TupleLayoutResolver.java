package io.millrace.source.postgres.log;

import io.millrace.model.change.Column;
import io.millrace.source.postgres.catalog.PgAttribute;
import io.millrace.source.postgres.log.RelationMessage.Field;
import io.millrace.source.postgres.value.PgType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/** Completes a relation message from the catalogue, with column numbers, base types and generated columns. */
final class TupleLayoutResolver implements TupleLayout.Resolver {
    private final LoggedTableCatalog catalog;
    private final Map<Long, PgType> baseTypes = new HashMap<>();

    TupleLayoutResolver(LoggedTableCatalog catalog) {
        this.catalog = catalog;
    }

    @Override
    public TupleLayout.ByTransaction resolve(RelationMessage relation, long transaction) {
        LoggedTableCatalog.TableInfo info = catalog.of(relation, transaction);
        ColumnIds ids = new ColumnIds(
                relation.fields().stream().map(Field::name).toList(), info.attributes(), info.snapshot()::isSettled);
        List<Column> deferrableKey = info.attributes().stream()
                .filter(attribute -> info.state().deferrableKey().contains(attribute.number()))
                .map(attribute -> attribute.column(info.type(attribute.type())))
                .toList();
        return later -> new TupleLayout(
                relation.name(),
                relation.oid(),
                cells(relation, info.attributes(), oid -> typeOf(info, oid), ids.numbers(later)),
                info.state().wholeOldRows(),
                deferrableKey);
    }

    @Override
    public void noteBaseType(long domain, String builtIn) {
        baseTypes.put(domain, PgType.builtIn(builtIn));
    }

    private PgType typeOf(LoggedTableCatalog.TableInfo info, long oid) {
        PgType type = info.type(oid);
        return type.equals(PgType.UNKNOWN) ? baseTypes.getOrDefault(oid, type) : type;
    }

    private static List<TupleLayout.Cell> cells(
            RelationMessage relation, List<PgAttribute> attributes, LongFunction<PgType> types, int[] ids) {
        List<Field> fields = relation.fields();
        List<PgAttribute> generated =
                attributes.stream().filter(PgAttribute::generated).toList();
        List<Integer> arrayKeys = attributes.stream()
                .filter(PgAttribute::arrayKey)
                .map(PgAttribute::number)
                .toList();
        Deque<PgAttribute> unsent = new ArrayDeque<>(generated);
        unsent.removeIf(
                attribute -> fields.stream().anyMatch(field -> field.name().equals(attribute.name())));
        List<TupleLayout.Cell> cells = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            int id = ids[i];
            while (!unsent.isEmpty() && unsent.getFirst().number() < id) {
                cells.add(unsent(unsent.removeFirst(), types));
            }
            PgType sent = types.apply(fields.get(i).type());
            PgType type = arrayKeys.contains(id) ? sent.asKeyType() : sent;
            boolean logged = generated.stream().noneMatch(attribute -> attribute.number() == id);
            cells.add(new TupleLayout.Cell(
                    new Column(id, fields.get(i).name(), type.dataType(), type.name(), logged), type, i));
        }
        unsent.forEach(attribute -> cells.add(unsent(attribute, types)));
        return cells;
    }

    private static TupleLayout.Cell unsent(PgAttribute attribute, LongFunction<PgType> types) {
        PgType type = types.apply(attribute.type());
        return new TupleLayout.Cell(attribute.column(type), type, TupleLayout.NOT_SENT);
    }
}
