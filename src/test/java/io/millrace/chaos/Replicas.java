package io.millrace.chaos;

import io.lettuce.core.KillArgs;
import io.millrace.fixture.RedisServer;

final class Replicas {
    private Replicas() {}

    /** Kills the primary once it has writes that its replica lacks. A frozen replica would find them in its socket. */
    static void killAheadOf(RedisServer primary, RedisServer replica, Stage stage) {
        replica.awaitLevelWith(primary);
        replica.commands().configSet("masterauth", "wrong");
        primary.commands().clientKill(KillArgs.Builder.typeSlave());
        String writes = primary.info("rdb_changes_since_last_save");
        stage.await(
                "a write that the replica lacks",
                () -> !primary.info("rdb_changes_since_last_save").equals(writes));
        if (stage.toss()) {
            stage.awaitDelivery();
        }
        primary.kill();
        replica.commands().configSet("masterauth", RedisServer.PASSWORD);
    }
}
