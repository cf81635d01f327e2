package io.millrace.source.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Position;
import org.junit.jupiter.api.Test;

class BinlogIdentityTest {
    private static final BinlogIdentity CONFIRMED_TEN = new BinlogIdentity(1, "old", "a:1-10", 10, "a:", 3, 0);
    private static final Position INSIDE_TWELFTH = new Position(1, 12, 5);

    @Test
    void aServerWithFewerTransactionsThanWereReadOrCopiedWasRestored() {
        assertThat(CONFIRMED_TEN.continuesOn("old", 12, INSIDE_TWELFTH)).isTrue();
        assertThat(CONFIRMED_TEN.continuesOn("old", 11, INSIDE_TWELFTH)).isFalse();
        assertThat(CONFIRMED_TEN.withCut(13).continuesOn("old", 12, INSIDE_TWELFTH))
                .isFalse();
    }

    @Test
    void anotherServerIsTriedOnlyWhereItsTransactionsCanBeCompared() {
        assertThat(CONFIRMED_TEN.continuesOn("new", 99, INSIDE_TWELFTH)).isTrue();
        assertThat(CONFIRMED_TEN.continuesOn("new", 99, null)).isFalse();
        assertThat(CONFIRMED_TEN.withCut(13).continuesOn("new", 99, INSIDE_TWELFTH))
                .isFalse();
        assertThat(CONFIRMED_TEN.withOrigin("b:", 12).continuesOn("new", 99, INSIDE_TWELFTH))
                .isFalse();
    }

    @Test
    void aHistoryThatWasLostOrOvertakenNeverGoesOn() {
        assertThat(CONFIRMED_TEN.lost().continuesOn("old", 99, INSIDE_TWELFTH)).isFalse();
        assertThat(CONFIRMED_TEN.continuesOn("old", 99, new Position(2, 1, 0))).isFalse();
    }
}
