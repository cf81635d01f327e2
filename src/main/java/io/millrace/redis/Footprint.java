package io.millrace.redis;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.model.change.Column;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Setting.BinaryEncoding;
import io.millrace.redis.format.KeyPattern;
import io.millrace.redis.format.KeyShape;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.Template;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a part of an entity may have left in Redis under one mapping: enough to find it again after the mapping changed.
 *
 * @param partId whose {@link RowNotes} belong to it
 * @param keys the key columns, each under its name in Redis
 * @param fields the names of the hash fields
 * @param binaryEncoding the name of the encoding that binary key columns were written in
 * @param outputs empty for the default hash
 * @param named the other fields that the outputs name, and those that have taken a key column's name
 */
public record Footprint(
        @JsonProperty("entityId") String partId,
        KeyNaming naming,
        List<Column> keys,
        List<String> fields,
        String binaryEncoding,
        boolean expires,
        List<Output> outputs,
        List<Column> named) {

    /** Throws if an output names a column that the shape lacks. */
    public static Footprint of(Destination destination, RowShape shape) {
        return new Footprint(
                destination.partId(),
                destination.naming(),
                columns(shape.keys().stream()),
                shape.fields().stream().map(RowShape.Field::name).toList(),
                destination.settings().get(Setting.BINARY_ENCODING).name(),
                destination.settings().get(Setting.TTL_SECONDS) > 0
                        || destination.outputs().stream().anyMatch(output -> output.ttlSeconds() != null),
                destination.outputs(),
                columns(named(destination, shape)));
    }

    private static Stream<RowShape.Field> named(Destination destination, RowShape shape) {
        Stream<RowShape.Field> inTemplates = destination.parsedOutputs(shape).stream()
                .flatMap(parsed -> parsed.templates().stream())
                .flatMap(template -> template.fields(shape).stream());
        Stream<RowShape.Field> underNamesOfKeys = shape.fields().stream()
                .filter(field ->
                        shape.keys().stream().anyMatch(key -> key.name().equals(field.name())));
        return Stream.concat(inTemplates, underNamesOfKeys)
                .filter(field -> !shape.keys().contains(field))
                .distinct();
    }

    /**
     * What of this earlier footprint has keys that the current one needs for another structure. It must be swept, keeping
     * nothing, before the copy's first row.
     */
    public Optional<Footprint> inTheWayOf(Footprint current) {
        return narrowed(current, true);
    }

    /** The rest, which is swept after the copy. */
    public Optional<Footprint> besides(Footprint current) {
        return narrowed(current, false);
    }

    /** What a mapping that nobody remembers may have left on these keys. */
    public Footprint withUnknownFields() {
        return new Footprint(
                partId, naming, keys, List.of(StaleFields.ANY_FIELD), binaryEncoding, expires, outputs, named);
    }

    public boolean hasUnknownFields() {
        return fields.contains(StaleFields.ANY_FIELD);
    }

    public List<ParsedOutput> parsedOutputs() {
        // As when it was written, a name means the field before the key column.
        List<RowShape.Field> known = Stream.concat(named.stream(), keys.stream())
                .map(column -> new RowShape.Field(column.name(), column, 0))
                .toList();
        RowShape shape = new RowShape(known, known.subList(named.size(), known.size()));
        return outputs.stream()
                .map(output -> ParsedOutput.of(output, shape, BinaryEncoding.valueOf(binaryEncoding)))
                .toList();
    }

    /** Of the default hash. */
    public KeyPattern documentKeys() {
        return KeyPattern.of(naming, keys, BinaryEncoding.valueOf(binaryEncoding));
    }

    private Optional<Footprint> narrowed(Footprint current, boolean inTheWay) {
        List<KeyLayout> now = current.keyLayouts();
        if (outputs.isEmpty()) {
            return Optional.of(this).filter(whole -> keyLayouts().get(0).obstructs(now) == inTheWay);
        }
        List<Output> kept = parsedOutputs().stream()
                .filter(parsed -> KeyLayout.of(parsed).obstructs(now) == inTheWay)
                .map(ParsedOutput::output)
                .toList();
        return kept.isEmpty()
                ? Optional.empty()
                : Optional.of(new Footprint(partId, naming, keys, fields, binaryEncoding, expires, kept, named));
    }

    private List<KeyLayout> keyLayouts() {
        return outputs.isEmpty()
                ? List.of(new KeyLayout(documentKeys(), Structure.HASH, Output.Codec.STRING, Optional.empty()))
                : parsedOutputs().stream().map(KeyLayout::of).toList();
    }

    private static List<Column> columns(Stream<RowShape.Field> fields) {
        return fields.map(field -> new Column(
                        Column.UNKNOWN_ID,
                        field.name(),
                        field.column().type(),
                        field.column().sourceType(),
                        true))
                .toList();
    }

    private record KeyLayout(KeyShape keys, Structure structure, Output.Codec fieldCodec, Optional<Template> member) {

        static KeyLayout of(ParsedOutput parsed) {
            return new KeyLayout(
                    parsed.keys(), parsed.structure(), parsed.output().fieldCodec(), parsed.member());
        }

        boolean obstructs(List<KeyLayout> current) {
            return !current.contains(this)
                    && current.stream()
                            .anyMatch(other -> (structure != other.structure || fieldCodec != other.fieldCodec)
                                    && keys.overlaps(other.keys));
        }
    }
}
