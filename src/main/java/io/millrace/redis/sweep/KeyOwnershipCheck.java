package io.millrace.redis.sweep;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Output.Codec;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.redis.Footprint;
import io.millrace.redis.connection.Read;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.KeyWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.StoredJson;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.TemplateWriter;
import io.millrace.util.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a sweep from removing another program's key whose name happens to fit. If the entity's values hold the columns
 * that its keys are made of, a key counts as the entity's only if those columns give its name again.
 *
 * @param names the columns in the key; empty if the value does not hold them all
 * @param keyOf builds the key from those columns' values
 */
record KeyOwnershipCheck(Structure structure, List<String> names, Function<List<byte[]>, byte[]> keyOf) {

    /** Documents are read whole, so fewer are read at a time than hashes. */
    private static final int DOCUMENTS = 64;

    /** A value of these types is stored with another spelling than it has in a key. */
    private static final Set<DataType> RESPELLED =
            Set.of(DataType.BYTE_ARRAY, DataType.FLOAT, DataType.DOUBLE, DataType.ARRAY, DataType.MAP);

    static KeyOwnershipCheck ofDefaultHash(Footprint footprint) {
        List<String> names = footprint.keys().stream().map(Column::name).toList();
        KeyWriter keys = new KeyWriter(
                footprint.naming(), fields(footprint.keys()), BinaryEncoding.valueOf(footprint.binaryEncoding()));
        return new KeyOwnershipCheck(
                Structure.HASH,
                footprint.fields().containsAll(names) && footprint.named().isEmpty() ? names : List.of(),
                values -> keys.ofStored(values).toByteArray());
    }

    static KeyOwnershipCheck of(ParsedOutput parsed, Footprint footprint) {
        Output output = parsed.output();
        List<Column> columns = parsed.keys().columns();
        boolean holdsColumns = parsed.structure() != Structure.ANY
                && output.value() == null
                && output.fieldCodec() == Codec.STRING
                && (parsed.structure() == Structure.HASH
                        ? output.valueCodec() == Codec.STRING
                        : output.valueCodec() != Codec.JAVA_OBJECT)
                && footprint.fields().containsAll(parsed.key().names())
                && columns.stream().map(Column::type).noneMatch(RESPELLED::contains);
        ArgumentWriter key = new TemplateWriter(
                parsed.key(), new RowShape(fields(columns), List.of()), output.keyCodec(), parsed.binary(), true);
        return new KeyOwnershipCheck(
                parsed.structure(), holdsColumns ? parsed.key().names() : List.of(), values -> {
                    Row.Builder row = new Row.Builder();
                    for (byte[] value : values) {
                        row.value().append(value);
                        row.endValue();
                    }
                    Bytes name = new Bytes(64);
                    key.append(row.build(), name);
                    return name.toByteArray();
                });
    }

    boolean isPossible() {
        return !names.isEmpty();
    }

    /** Passes the entity's own keys to {@code found}, and the others to {@code spare} if they still exist. */
    Consumer<List<byte[]>> filter(SweepReader reader, Consumer<List<byte[]>> found, Consumer<byte[]> spare) {
        if (!isPossible()) {
            return found;
        }
        return candidates -> {
            Batcher ours = new Batcher(KeyScan.BATCH, found);
            Batcher others =
                    new Batcher(KeyScan.BATCH, keys -> reader.existing(keys).forEach(spare));
            Batcher reads = new Batcher(structure == Structure.HASH ? KeyScan.BATCH : DOCUMENTS, keys -> {
                List<Optional<List<byte[]>>> stored =
                        reader.read(keys.stream().map(this::keyColumns).toList());
                for (int i = 0; i < keys.size(); i++) {
                    List<byte[]> values = stored.get(i).orElse(List.of());
                    if (values.size() == names.size() && Arrays.equals(keyOf.apply(values), keys.get(i))) {
                        ours.add(keys.get(i));
                    } else {
                        others.add(keys.get(i));
                    }
                }
            });
            candidates.forEach(reads::add);
            reads.flush();
            ours.flush();
            others.flush();
        };
    }

    /** Reads the values of the key's columns, and leaves out those that are not there. */
    private Read<List<byte[]>> keyColumns(byte[] key) {
        if (structure == Structure.HASH) {
            return Read.hashValues(
                    key, names.stream().map(name -> name.getBytes(UTF_8)).toList());
        }
        return Read.value(structure, key, new byte[0])
                .map(StoredJson::parse)
                .map(document -> names.stream()
                        .map(document::path)
                        .filter(JsonNode::isValueNode)
                        .map(value -> value.asString("").getBytes(UTF_8))
                        .toList());
    }

    private static List<RowShape.Field> fields(List<Column> columns) {
        return IntStream.range(0, columns.size())
                .mapToObj(cell -> new RowShape.Field(columns.get(cell).name(), columns.get(cell), cell))
                .toList();
    }
}
