package io.millrace.redis.inspect;

import static java.util.Objects.requireNonNull;

import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.model.status.StoredValue;
import io.millrace.model.status.StoredValue.Value;
import io.millrace.model.status.StoredValue.Verdict;
import io.millrace.redis.Destination;
import io.millrace.redis.Encoder;
import io.millrace.redis.StaleFields;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Place;
import io.millrace.redis.format.PrintableBytes;
import io.millrace.redis.format.Structure;
import io.millrace.redis.inspect.TargetReader.Content;
import io.millrace.redis.layout.Encoders;
import io.millrace.redis.layout.MirrorEncoder;
import io.millrace.redis.layout.MirrorEncoder.Expected;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads what Redis has of one row for the row look-up, and judges each value as verify does. */
public record RowReader(TargetReader redis, RowShape shape) {

    /** @param wanted false if Redis should not have the row, in which case only its key must be filled in */
    public List<StoredValue> read(Row row, boolean wanted) {
        Destination destination = redis.destination();
        if (destination.isStream()) {
            return List.of(new StreamTail(redis).newestOf(shape, row));
        }
        if (destination.outputs().isEmpty()) {
            Encoder encoder = Encoders.offline(destination, shape);
            Place place = Place.ofKey(encoder.key(row));
            Map<String, String> expected = wanted ? HashInspector.expected(encoder, row) : Map.of();
            Content content = read(Structure.HASH, place);
            return List.of(hash(place, content, expected, content.fields(), Output.Codec.STRING));
        }
        MirrorEncoder encoder =
                new MirrorEncoder(destination, shape, StaleFields.NONE, redis.internalKeys(), redis.cipher());
        List<Expected> all = wanted ? encoder.expected(row) : encoder.fixedPlaces(row);
        return all.stream()
                .filter(expected -> !expected.isNote())
                .map(expected -> output(expected, all, wanted))
                .toList();
    }

    private StoredValue output(Expected expected, List<Expected> ofRow, boolean wanted) {
        ParsedOutput parsed = requireNonNull(expected.parsed());
        Content content = read(parsed.structure(), expected.place());
        if (parsed.structure() == Structure.HASH) {
            return hash(
                    expected.place(),
                    content,
                    FieldMaps.of(expected.arguments()),
                    OutputsInspector.ownFields(expected, ofRow, content),
                    parsed.output().fieldCodec());
        }
        List<byte[]> arguments = expected.arguments();
        byte[] actual = content.value();
        boolean scored = parsed.structure() == Structure.ZSET;
        byte[] value = wanted ? arguments.get(scored ? 0 : arguments.size() - 1) : null;
        boolean same = wanted && actual != null && ValueComparison.holds(expected, actual);
        String name = scored ? "score" : parsed.structure() == Structure.SET ? "member" : "value";
        return new StoredValue(
                expected.place().describe(),
                parsed.output().type().name().toLowerCase(Locale.ROOT),
                verdict(content, wanted, actual != null, same),
                wanted || actual != null ? List.of(new Value(name, shown(value), shown(actual), !same)) : List.of());
    }

    private StoredValue hash(
            Place place,
            Content content,
            Map<String, String> expected,
            Map<String, String> actual,
            Output.Codec names) {
        List<Value> values = Stream.concat(expected.keySet().stream(), actual.keySet().stream())
                .distinct()
                .map(name -> new Value(
                        FieldMaps.shown(name),
                        shownField(expected, name),
                        shownField(actual, name),
                        !ValueComparison.sameFields(only(expected, name), only(actual, name), shape, names)))
                .toList();
        boolean same = values.stream().noneMatch(Value::differs);
        return new StoredValue(
                place.describe(), "hash", verdict(content, !expected.isEmpty(), !actual.isEmpty(), same), values);
    }

    private static Verdict verdict(Content content, boolean wanted, boolean there, boolean same) {
        if (content.isWrongType()) {
            return Verdict.WRONG_TYPE;
        }
        if (!there) {
            return wanted ? Verdict.MISSING : Verdict.ABSENT;
        }
        if (!wanted) {
            return Verdict.LEFT_OVER;
        }
        return same ? Verdict.SAME : Verdict.DIFFERENT;
    }

    private Content read(Structure structure, Place place) {
        return redis.contents(List.of(Content.read(structure, place))).get(0);
    }

    private static Map<String, String> only(Map<String, String> fields, String name) {
        String value = fields.get(name);
        return value == null ? Map.of() : Map.of(name, value);
    }

    private static @Nullable String shownField(Map<String, String> fields, String name) {
        String value = fields.get(name);
        return value == null ? null : FieldMaps.shown(value);
    }

    private static @Nullable String shown(byte @Nullable [] value) {
        return value == null ? null : PrintableBytes.text(value);
    }
}
