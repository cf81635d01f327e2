package io.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.RedisServer;
import io.millrace.fixture.Scenario;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checks promise 8 against every command that Redis runs, while a busy table is copied again and again. */
class NoPauseIT {
    private static final int ROWS = 400;
    private static final int COPIES = 4;
    private static final Pattern WRITE = Pattern.compile("\"HSET\" \"([^\"]*::t::[0-9]+)\".* \"n\" \"([0-9]+)\"");
    private static final String END = "the end of the test";

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mysql", "mariadb", "mongodb"})
    void noKeyEverGoesBackToAnOlderValue(String source) throws Exception {
        CountedRows rows = CountedRows.create(source, ROWS);
        try (RedisServer redis = RedisServer.start();
                Scenario shop = Scenario.on(MillraceProcess.shared(), rows.database(), redis.database(0))
                        .intoHashes();
                Socket monitor = new Socket(InetAddress.getLoopbackAddress(), redis.port())) {
            shop.replicate(rows.entity());
            CompletableFuture<List<String>> regressions = watch(monitor);
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<Void> writer =
                    CompletableFuture.runAsync(() -> rows.raiseUntil(stop::get), task -> new Thread(task).start());

            try {
                for (int copy = 0; copy < COPIES; copy++) {
                    shop.pipeline().command("sync/redo?rowsPerSecond=" + ROWS);
                    shop.awaitState("ACTIVE");
                }
            } finally {
                stop.set(true);
                writer.get();
            }

            shop.await(() -> assertThat(shop.redis().hashes(rows.keyPrefix()).values().stream()
                            .mapToLong(hash -> Long.parseLong(hash.get("n")))
                            .sum())
                    .isEqualTo(rows.raised()));
            redis.commands().echo(END);
            assertThat(regressions.get()).isEmpty();
        }
    }

    /** Returns the writes that lowered a key's counter. */
    private static CompletableFuture<List<String>> watch(Socket monitor) throws IOException {
        monitor.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
        BufferedReader lines = new BufferedReader(new InputStreamReader(monitor.getInputStream(), UTF_8));
        assertThat(lines.readLine()).isEqualTo("+OK");
        return CompletableFuture.supplyAsync(
                () -> {
                    Map<String, Long> latest = new HashMap<>();
                    List<String> regressions = new ArrayList<>();
                    lines.lines().takeWhile(line -> !line.contains(END)).forEach(line -> {
                        Matcher write = WRITE.matcher(line);
                        if (write.find()) {
                            long value = Long.parseLong(write.group(2));
                            if (latest.merge(write.group(1), value, Math::max) > value) {
                                regressions.add(line);
                            }
                        }
                    });
                    assertThat(latest).hasSize(ROWS);
                    return regressions;
                },
                task -> new Thread(task).start());
    }
}
