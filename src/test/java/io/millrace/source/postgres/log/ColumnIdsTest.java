package io.millrace.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.Table;
import io.millrace.source.postgres.catalog.PgAttribute;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ColumnIdsTest {
    private static final Table.Detail DETAIL = new Table.Detail(true, false, true, 0, 0, 0);

    /** Random DDL that reuses a few names, with a change after each statement. */
    @Test
    void anIdIsNeverWrongAndAlwaysKnownOnceTheTableHasStoppedChanging() {
        Random random = new Random(1);
        for (int round = 0; round < 5000; round++) {
            List<PgAttribute> table = new ArrayList<>();
            List<List<PgAttribute>> seen = new ArrayList<>();
            int statements = 2 + random.nextInt(12);
            for (int statement = 0; statement < statements; statement++) {
                alter(table, random, 2L * statement);
                seen.add(table.stream().filter(column -> !column.dropped()).toList());
            }
            int oldest = random.nextInt(statements);

            for (int change = oldest; change < statements; change++) {
                List<PgAttribute> sent = seen.get(change);
                ColumnIds ids =
                        new ColumnIds(sent.stream().map(PgAttribute::name).toList(), table, id -> id <= 2L * oldest);
                for (int i = 0; i < sent.size(); i++) {
                    int number = sent.get(i).number();
                    assertThat(ids.of(i, 2L * change + 1))
                            .as("%s in %s", sent, table)
                            .isIn(number, change == statements - 1 ? number : Column.UNKNOWN_ID);
                }
            }
        }
    }

    private static void alter(List<PgAttribute> table, Random random, long transaction) {
        String name = "c" + random.nextInt(5);
        boolean free = table.stream().noneMatch(column -> column.name().equals(name));
        int place = random.nextInt(table.size() + 2);
        if (place >= table.size()) {
            if (free) {
                table.add(new PgAttribute(1, table.size() + 1, name, 25, false, false, false, transaction, DETAIL));
            }
        } else if (!table.get(place).dropped()) {
            boolean drop = !free || random.nextInt(3) == 0;
            table.set(
                    place,
                    new PgAttribute(1, place + 1, drop ? "" : name, 25, drop, false, false, transaction, DETAIL));
        }
    }
}
