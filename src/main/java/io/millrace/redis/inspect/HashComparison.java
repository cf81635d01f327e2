package io.millrace.redis.inspect;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.Inspector.Difference;
import io.millrace.redis.Inspector.Kind;
import io.millrace.redis.Inspector.Purpose;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Compares one hash with the fields that its row gives. Only a user's verification judges foreign fields, which are
 * those that a write of the row neither sets nor removes by name.
 *
 * @param write adds the commands that write the row
 */
record HashComparison(
        Row row,
        byte[] key,
        Map<String, String> wanted,
        RowShape shape,
        Output.Codec fieldCodec,
        Consumer<CommandBuffer> write) {

    /** @param ifEmpty what it means that the hash has none of the fields that are judged */
    Optional<Difference> with(Map<String, String> stored, Kind ifEmpty, Purpose purpose, TargetReader redis) {
        if (matches(stored)) {
            return Optional.empty();
        }
        Map<String, String> judged = new LinkedHashMap<>(stored);
        boolean endangersForeignFields = false;
        if (purpose != Purpose.VERIFY) {
            List<List<byte[]>> commands = commands();
            boolean hasForeignFields = judged.keySet().retainAll(ownFields(commands));
            endangersForeignFields = purpose == Purpose.PATROL
                    && hasForeignFields
                    && commands.stream().anyMatch(words -> is("DEL", words));
        }
        if (matches(judged)) {
            return Optional.empty();
        }
        Kind kind = judged.isEmpty() ? ifEmpty : Kind.STALE;
        return Optional.of(new Difference(
                row,
                key,
                kind,
                kind == Kind.ABSENT || endangersForeignFields
                        ? null
                        : write.andThen(out -> redis.removeSurplus(key, wanted, judged, out))));
    }

    private boolean matches(Map<String, String> fields) {
        return ValueComparison.sameFields(wanted, fields, shape, fieldCodec);
    }

    private List<List<byte[]>> commands() {
        CommandBuffer commands = new CommandBuffer(2 * row.byteSize());
        write.accept(commands);
        return commands.decode();
    }

    private Set<String> ownFields(List<List<byte[]>> commands) {
        Set<String> own = new HashSet<>(wanted.keySet());
        commands.stream()
                .filter(words -> is("HDEL", words))
                .flatMap(words -> words.stream().skip(2))
                .forEach(field -> own.add(FieldMaps.text(field)));
        return own;
    }

    private static boolean is(String command, List<byte[]> words) {
        return FieldMaps.text(words.get(0)).equals(command);
    }
}
