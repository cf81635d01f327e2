package io.millrace.redis.session;

import io.millrace.redis.Batch;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import io.millrace.redis.connection.RedisLink;
import java.util.function.Consumer;

/** Writes a batch's commands to a cluster, one stage after the other. */
final class ClusterBatch {

    private ClusterBatch() {}

    static void write(SessionContext context, Batch batch, Consumer<RedisLink> beforeRows) {
        CommandBuffer commands = batch.commands();
        Stage[] waves = CommandStages.of(commands);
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
