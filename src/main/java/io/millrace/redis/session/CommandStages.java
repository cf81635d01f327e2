package io.millrace.redis.session;

import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Says at which stage each command of a batch runs in a cluster. That is its own, but for the removal of a place that the
 * batch wrote before: it stays behind that write.
 */
final class CommandStages {

    private CommandStages() {}

    static Stage[] of(CommandBuffer commands) {
        Stage[] stages = new Stage[commands.count()];
        Arrays.setAll(stages, commands::stage);
        if (!commands.mayHave(Stage.UNLINK)) {
            return stages;
        }
        Map<List<ByteBuffer>, Stage> written = new HashMap<>();
        for (int command = 0; command < stages.length; command++) {
            // A key, then members or values; to take a value for a member only delays a removal.
            List<ByteBuffer> words = commands.words(command);
            ByteBuffer key = words.get(1);
            if (stages[command] == Stage.UNLINK) {
                stages[command] = written.getOrDefault(words.subList(1, words.size()), Stage.UNLINK);
            } else {
                written.put(List.of(key), stages[command]);
                for (ByteBuffer word : words.subList(2, words.size())) {
                    written.put(List.of(key, word), stages[command]);
                }
            }
        }
        return stages;
    }
}
