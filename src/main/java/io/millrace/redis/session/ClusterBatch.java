package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.Commands;
import io.millrace.redis.Commands.Stage;
import io.millrace.redis.connection.Link;
import java.util.function.Consumer;

/** Writes a batch's commands to a cluster, one stage after the other. */
final class ClusterBatch {

    private ClusterBatch() {}

    static void write(Context context, Batch batch, Consumer<Link> beforeRows) {
        Commands commands = batch.commands();
        Stage[] waves = Waves.of(commands);
        for (Stage stage : Stage.values()) {
            if (!commands.mayHave(stage)) {
                continue;
            }
            if (stage == Stage.PUSH && context.access().isExactlyOnce()) {
                new ListPushes(context, batch).write();
            } else {
                new SlotPipelines(context, commands, beforeRows).write(command -> waves[command] == stage);
            }
        }
    }
}
