package io.millrace.acceptance;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PostgresServer;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TruncatesIT {
    private static final int OTHER_KEYS = 50_000;
    private static final int KEYS_PER_SCAN_CALL = 1000;

    @AutoClose
    private static final RedisServer REDIS = RedisServer.start();

    @AutoClose
    private final Scenario shop = Scenario.on(
                    MillraceProcess.shared(), PostgresServer.shared().createDatabase(), REDIS.database(0))
            .intoHashes();

    @Test
    void thirtyTablesThatAreTruncatedTogetherShareOneScan() {
        List<String> tables = IntStream.range(0, 30).mapToObj(i -> "t" + i).toList();
        tables.forEach(table ->
                shop.sql("CREATE TABLE %1$s (id int PRIMARY KEY); INSERT INTO %1$s VALUES (1)".formatted(table)));
        shop.replicate("{\"table\": \"public.t*\"}");
        REDIS.commands().mset(IntStream.range(0, OTHER_KEYS).boxed().collect(toMap(i -> "other:" + i, i -> "")));
        REDIS.commands().configResetstat();

        shop.sql("TRUNCATE " + String.join(", ", tables)
                + tables.stream().map("; INSERT INTO %s VALUES (2)"::formatted).collect(joining()));

        tables.forEach(shop::awaitHashesMatch);
        assertThat(scanCalls()).isBetween(OTHER_KEYS / KEYS_PER_SCAN_CALL, 2 * OTHER_KEYS / KEYS_PER_SCAN_CALL);
    }

    private static int scanCalls() {
        return Integer.parseInt(REDIS.info("cmdstat_scan").split("[=,]", -1)[1]);
    }
}
