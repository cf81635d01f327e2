package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.CommandBuffer.Stage;
import io.millrace.redis.Destination;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.Resp;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.util.Bytes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Encodes the writes to one key of each row, either for one output or for all the hash outputs that share that key. */
final class KeyCommands {

    private static final byte[] EX = Resp.words("EX");
    private static final byte[] EXPIRE = Resp.words("EXPIRE");
    private static final byte[] PERSIST = Resp.words("PERSIST");
    private static final byte[] DEL = Resp.words("DEL");
    private static final byte[] HDEL = Resp.words("HDEL");
    private static final byte[] LTRIM = Resp.words("LTRIM");

    private final String partId;
    private final List<OutputWriter> outputs;
    private final ArgumentWriter keys;
    private final KeyExpiry expiry;
    private final Stage stage;
    private final byte[] command;
    private final byte[] trim;
    private final boolean isString;
    private final boolean endsExpiry;
    private final boolean writesHashAfresh;
    private final Bytes key = new Bytes(64);

    private KeyCommands(
            Destination destination, List<ParsedOutput> parsedOutputs, KeyExpiry expiry, StaleFields staleFields) {
        ParsedOutput first = parsedOutputs.get(0);
        Output output = first.output();
        this.partId = destination.partId();
        this.outputs = parsedOutputs.stream()
                .map(parsed -> OutputWriter.of(parsed, destination, staleFields))
                .toList();
        this.keys = new TemplateWriter(
                first.key(), first.shape(), output.keyCodec(), first.binary(), !destination.appends());
        this.expiry = expiry;
        if (first.structure() == Structure.LIST) {
            stage = Stage.PUSH;
        } else {
            stage = destination.appends() || first.isRow() ? Stage.ROW : Stage.WRITE_LOOK_UP;
        }
        command = Resp.words(Structure.writeCommand(output));
        if (output.maxLength() == 0) {
            trim = new byte[0];
        } else {
            trim = output.push() == Output.Push.LEFT
                    ? Resp.words("0", "" + (output.maxLength() - 1))
                    : Resp.words("-" + output.maxLength(), "-1");
        }
        isString = first.structure() == Structure.STRING;
        endsExpiry = staleFields.expiry() || expiry.differsByRow();
        writesHashAfresh = staleFields.hasUnknownFields();
    }

    /** Orders the keys so that the row comes before its look-ups, and otherwise as the user listed them. */
    static List<KeyCommands> of(Destination destination, RowShape shape, StaleFields staleFields) {
        List<ParsedOutput> parsedOutputs = destination.parsedOutputs(shape);
        List<KeyCommands> all = new ArrayList<>();
        for (int i = 0; i < parsedOutputs.size(); i++) {
            ParsedOutput parsed = parsedOutputs.get(i);
            List<ParsedOutput> ofKey =
                    parsedOutputs.stream().filter(parsed::hasSameKey).toList();
            boolean merges = parsed.output().type() == Output.Type.HASH;
            if (!merges || parsedOutputs.subList(0, i).stream().noneMatch(parsed::hasSameKey)) {
                all.add(new KeyCommands(
                        destination,
                        merges ? ofKey : List.of(parsed),
                        KeyExpiry.of(ofKey, destination.settings()),
                        staleFields));
            }
        }
        all.sort(Comparator.comparing(commands -> commands.stage));
        return all;
    }

    List<OutputWriter> outputs() {
        return outputs;
    }

    Stage removalStage() {
        return stage == Stage.WRITE_LOOK_UP ? Stage.REMOVE_LOOK_UP : stage;
    }

    boolean expires(Row row) {
        return expiry.seconds(row) > 0;
    }

    /** Whether the row has that output. */
    boolean has(OutputWriter output, Row row) {
        return hasKey(row) && output.arguments().applies(row);
    }

    boolean hasKey(Row row) {
        return keys.applies(row) && expiry.seconds(row) >= 0;
    }

    /** Returns the row's key, which is valid only until the next call. */
    Bytes key(Row row) {
        key.clear();
        keys.append(row, key);
        return key;
    }

    Place place(OutputWriter output, Row row) {
        Bytes member = new Bytes(16);
        if (output.member() != null) {
            output.member().append(row, member);
        }
        return new Place(output.kind(), key(row).toByteArray(), member.toByteArray());
    }

    void write(Row row, CommandBuffer out) {
        write(row, outputs, out);
    }

    void write(Row row, List<OutputWriter> chosen, CommandBuffer out) {
        if (!hasKey(row)) {
            return;
        }
        key(row);
        int words = 0;
        for (OutputWriter output : chosen) {
            words += output.arguments().applies(row) ? output.arguments().count(row) : 0;
            if (output.arguments() instanceof ColumnPairs pairs && !writesHashAfresh) {
                removeFields(pairs.unwanted(row), out);
            } else if (output.parsed().structure() == Structure.HASH) {
                begin(DEL, 0, out);
            }
        }
        if (words == 0) {
            return;
        }
        long seconds = expiry.seconds(row);
        Bytes wire = begin(command, words + (isString && seconds > 0 ? 2 : 0), out);
        for (OutputWriter output : chosen) {
            if (output.arguments().applies(row)) {
                output.arguments().write(row, wire);
            }
        }
        if (seconds > 0) {
            int opened = Resp.open(isString ? wire.append(EX) : begin(EXPIRE, 1, out));
            Resp.close(wire.appendDigits(seconds), opened);
        } else if (endsExpiry && !isString) {
            begin(PERSIST, 0, out);
        }
        if (trim.length > 0) {
            begin(LTRIM, 2, out).append(trim);
        }
    }

    private void removeFields(List<byte[]> fields, CommandBuffer out) {
        if (!fields.isEmpty()) {
            Bytes wire = begin(HDEL, fields.size(), out);
            fields.forEach(field -> Resp.bulk(wire, field));
        }
    }

    private Bytes begin(byte[] name, int arguments, CommandBuffer out) {
        Bytes wire = Resp.array(out.begin(partId, stage), 2 + arguments).append(name);
        Resp.bulk(wire, key);
        return wire;
    }
}
