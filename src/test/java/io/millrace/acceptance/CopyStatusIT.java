package io.millrace.acceptance;

import static io.millrace.acceptance.Samples.ENTITY;
import static io.millrace.acceptance.Samples.TABLE;
import static io.millrace.acceptance.Samples.TWO_ROWS;
import static io.millrace.acceptance.Samples.key;
import static io.millrace.acceptance.Samples.running;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.TestUser;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What the status and the notifications say of a copy that has ended. */
class CopyStatusIT {
    @Test
    void anEntityThatIsOnlyCopiedIsAsOldAsItsCopyEvenAfterARestart() {
        MillraceProcess millrace = MillraceProcess.shared();
        try (Scenario shop = Scenario.on(millrace).intoHashes()) {
            shop.sql(TABLE, TWO_ROWS);
            shop.pipeline().save("{\"table\": \"public.t\", \"snapshotOnly\": true}");
            assertThat(hold(shop)).isEqualTo("HOLD NOT_STARTED");
            assertThat(shop.pipeline().status(ENTITY).has("copiedAtMs")).isFalse();

            long startedAt = System.currentTimeMillis();
            shop.pipeline().start();
            shop.await(() -> assertThat(hold(shop)).isEqualTo("HOLD FINISHED"));
            JsonNode copied = shop.pipeline().status(ENTITY);
            long copiedAt = copied.required("copiedAtMs").asLong();
            assertThat(copiedAt).isBetween(startedAt, System.currentTimeMillis());
            String page = "/ui"
                    + shop.pipeline()
                            .path("/entities/" + copied.required("entityId").asString());
            assertThat(TestUser.admin(millrace).pages().get(page).ok().body()).contains(">Copied<", "Last copy");

            millrace.restart();
            shop.await(() -> assertThat(hold(shop)).isEqualTo("HOLD FINISHED"));
            long age = System.currentTimeMillis() - copiedAt;
            JsonNode restarted = shop.pipeline().status(ENTITY);
            assertThat(restarted.required("copiedAtMs").asLong()).isEqualTo(copiedAt);
            assertThat(restarted.required("lagMs").asLong()).isGreaterThanOrEqualTo(age);

            shop.pipeline().stop();
            shop.await(() -> assertThat(hold(shop)).isEqualTo("HOLD STOPPED"));
        }
    }

    @Test
    void keysThatASweepSparesAreMentioned() {
        try (Scenario shop = running(Scenario.create().intoHashes())) {
            shop.redis().commands().hset(key(500), "owner", "the application");
            shop.sql("TRUNCATE t");
            Notifications.await(shop, "WARNING", "left alone (1, such as " + key(500));

            shop.redis().commands().hset(key(501), "owner", "the application");
            shop.pipeline().command("sync/redo");
            Notifications.await(shop, "WARNING", "left alone (2, such as");
        }
    }

    private static String hold(Scenario shop) {
        JsonNode status = shop.pipeline().status(ENTITY);
        return status.required("state").asString() + " "
                + status.path("holdReason").asString("");
    }
}
