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
                    assertThat(ids.numbers(2L * change + 1)[i])
                            .as("%s in %s", sent, table)
                            .isIn(number, change == statements - 1 ? number : Column.UNKNOWN_ID);
                }
            }
        }
    }

    @Test
    void aColumnThatWasReplacedSinceIsFoundByTheColumnsAfterIt() {
        List<PgAttribute> renamedAside = List.of(
                column(1, "id", 0),
                column(2, "phone_old", 9),
                column(3, "", 2),
                column(4, "note", 0),
                column(5, "phone", 9));
        assertThat(numbers(renamedAside, "id", "phone", "note")).containsExactly(1, 2, 4);
        assertThat(numbers(renamedAside, "id", "phone", "note", "phone_new")).containsExactly(1, 2, 4, 5);

        List<PgAttribute> dropped =
                List.of(column(1, "id", 0), column(2, "", 9), column(3, "note", 2), column(4, "tax", 9));
        assertThat(numbers(dropped, "id", "tax", "note")).containsExactly(1, 2, 3);
    }

    @Test
    void aColumnThatMayComeAfterOneThatTheMessageLeavesOutStaysUnknown() {
        List<PgAttribute> table = List.of(column(1, "id", 0), column(2, "ssn", 2), column(3, "note", 2));

        assertThat(numbers(table, "id", "note")).containsExactly(1, Column.UNKNOWN_ID);

        List<PgAttribute> onceGenerated = List.of(
                column(1, "id", 0),
                column(2, "g", 9),
                column(3, "tax_id", 9),
                column(4, "note", 0),
                column(5, "ssn", 9));
        assertThat(numbers(onceGenerated, "id", "ssn", "note")).containsExactly(1, Column.UNKNOWN_ID, 4);
    }

    /** The change is made by transaction 5, and only transaction 0 is settled. */
    private static int[] numbers(List<PgAttribute> table, String... sent) {
        return new ColumnIds(List.of(sent), table, transaction -> transaction == 0).numbers(5);
    }

    /** @param name empty for a dropped column */
    private static PgAttribute column(int number, String name, long transaction) {
        return new PgAttribute(1, number, name, 25, name.isEmpty(), false, false, transaction, DETAIL);
    }

    private static void alter(List<PgAttribute> table, Random random, long transaction) {
        String name = "c" + random.nextInt(5);
        boolean free = table.stream().noneMatch(column -> column.name().equals(name));
        int place = random.nextInt(table.size() + 2);
        if (place >= table.size()) {
            if (free) {
                table.add(column(table.size() + 1, name, transaction));
            }
        } else if (!table.get(place).dropped()) {
            boolean drop = !free || random.nextInt(3) == 0;
            table.set(place, column(place + 1, drop ? "" : name, transaction));
        }
    }
}
