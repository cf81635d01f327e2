package io.millrace.redis;

import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.status.WrittenKeys;
import io.millrace.redis.format.KeyPattern;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.StreamKey;
import io.millrace.redis.format.Template;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that a target needs to know of one part of an entity, but for its columns.
 *
 * @param partId the part's id in the checkpoint
 * @param naming without variables
 * @param settings the entity's over the agent's, without variables
 * @param outputs all of one role, without variables; empty for the default hash and for a stream
 */
public record Destination(
        String partId, String entityName, AgentKind kind, KeyNaming naming, Settings settings, List<Output> outputs) {

    public Destination {
        outputs = List.copyOf(outputs);
    }

    public Destination(String partId, String entityName, AgentKind kind, KeyNaming naming, Settings settings) {
        this(partId, entityName, kind, naming, settings, List.of());
    }

    /** The route as if it had no outputs. */
    public static Destination of(Entity entity, Route route, Agent target, Map<String, String> variables) {
        KeySettings keys = KeySettings.of(entity, route, target, variables);
        return new Destination(
                entity.id(), entity.name(), target.kind(), keys.resolvedNaming(), keys.resolvedSettings(entity.name()));
    }

    /**
     * One part for each role among those outputs, in the order of the roles; this alone if there are none, or if it is a
     * stream. Throws a problem of the kind {@code INVALID_INPUT} if a variable is missing.
     */
    public List<Destination> parts(List<Output> all, Map<String, String> variables) {
        if (all.isEmpty() || isStream()) {
            return List.of(this);
        }
        Map<Role, List<Output>> byRole = all.stream()
                .map(output -> output.mapTemplates(template -> Template.substitute(template, variables)))
                .collect(Collectors.groupingBy(Role::of, TreeMap::new, Collectors.toList()));
        return byRole.entrySet().stream()
                .map(part -> new Destination(
                        partId + part.getKey().suffix, entityName, kind, naming, settings, part.getValue()))
                .toList();
    }

    public Role role() {
        if (outputs.isEmpty()) {
            return isStream() ? Role.APPEND : Role.MIRROR;
        }
        return Role.of(outputs.get(0));
    }

    /** Whether it only ever adds to Redis, so that nothing is swept and no change of the mapping repeats the table. */
    public boolean appends() {
        return role() == Role.APPEND;
    }

    public boolean isStream() {
        return kind == AgentKind.REDIS_STREAMS;
    }

    public boolean hasList() {
        return outputs.stream().anyMatch(output -> output.type() == Output.Type.LIST);
    }

    /** Whether what it writes can be compared with the table. */
    public boolean isVerifiable() {
        return isStream() || role() == Role.MIRROR;
    }

    /** Only if it {@link #isStream}. */
    public String streamKey() {
        return StreamKey.of(entityName, naming, settings, Map.of());
    }

    public List<ParsedOutput> parsedOutputs(RowShape shape) {
        return outputs.stream()
                .map(output -> ParsedOutput.of(output, shape, settings.get(Setting.BINARY_ENCODING)))
                .toList();
    }

    /** Whether a key column is neither a field nor named by an output. Without outputs, the row's own key shows it. */
    public boolean hidesKey(RowShape shape) {
        List<RowShape.Field> named = namedFields(shape).toList();
        return !outputs.isEmpty()
                && shape.keys().stream().anyMatch(key -> !shape.writes(key.cell()) && !named.contains(key));
    }

    /** The fields that its outputs are made of; none if it has no outputs. */
    public List<RowShape.Field> fieldsOfOutputs(RowShape shape) {
        boolean writesRows = outputs.stream().anyMatch(output -> output.value() == null);
        return Stream.concat(namedFields(shape), writesRows ? shape.fields().stream() : Stream.empty())
                .toList();
    }

    private Stream<RowShape.Field> namedFields(RowShape shape) {
        return parsedOutputs(shape).stream()
                .flatMap(parsed -> parsed.templates().stream())
                .flatMap(template -> template.fields(shape).stream());
    }

    /** Whether it mirrors a row to places that the row's key does not give, and which are therefore noted. */
    public boolean notesPlaces(RowShape shape) {
        return role() == Role.MIRROR && !parsedOutputs(shape).stream().allMatch(ParsedOutput::hasFixedPlace);
    }

    /** The fields whose old values the log must carry: an invalidation makes no copy in which to note them. */
    public List<RowShape.Field> oldValuesNeeded(RowShape shape) {
        return role() == Role.INVALIDATE
                ? parsedOutputs(shape).stream()
                        .flatMap(parsed -> parsed.placeFields().stream())
                        .distinct()
                        .toList()
                : List.of();
    }

    /** Returns the keys that this destination writes, as patterns to show or to compare. */
    public Stream<WrittenKeys> writtenKeys() {
        if (isStream()) {
            return Stream.of(new WrittenKeys(streamKey(), WrittenKeys.Kind.STREAM));
        }
        if (outputs().isEmpty()) {
            KeyPattern keys = KeyPattern.of(naming(), List.of(), settings().get(Setting.BINARY_ENCODING));
            return Stream.of(new WrittenKeys(keys.head() + "*" + keys.tail(), WrittenKeys.Kind.MIRRORED));
        }
        WrittenKeys.Kind kind = switch (role()) {
            case MIRROR -> WrittenKeys.Kind.MIRRORED;
            case APPEND -> WrittenKeys.Kind.APPENDED;
            case INVALIDATE -> WrittenKeys.Kind.INVALIDATED;
        };
        return outputs().stream().map(output -> new WrittenKeys(output.key(), kind));
    }

    public enum Role {
        /** Redis equals the table. Writing a change twice does no harm. */
        MIRROR(""),
        /** Nothing is removed, and writing a change twice may show. */
        APPEND(":append"),
        /** Keys are only removed. A copy has no rows, and is a sweep. */
        INVALIDATE(":invalidate");

        private final String suffix;

        Role(String suffix) {
            this.suffix = suffix;
        }

        static Role of(Output output) {
            if (output.type() == Output.Type.INVALIDATE) {
                return INVALIDATE;
            }
            return output.mode() == Output.Mode.APPEND ? APPEND : MIRROR;
        }
    }
}
