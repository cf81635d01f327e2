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
 * Describes where and how one part of a route is written, which is all that a target needs besides the columns. Its
 * texts have the pipeline's variables filled in.
 *
 * @param partId the part's id in the checkpoint
 * @param settings the entity's settings, with the agent's as defaults
 * @param outputs the part's outputs, which share one {@link Role}; empty for the default hash and for a stream
 * @param keyNames what outputs call the key columns; empty where no check needs them
 */
public record Destination(
        String partId,
        String entityName,
        AgentKind kind,
        KeyNaming naming,
        Settings settings,
        List<Output> outputs,
        List<String> keyNames) {

    public Destination {
        outputs = List.copyOf(outputs);
        keyNames = List.copyOf(keyNames);
    }

    public Destination(
            String partId,
            String entityName,
            AgentKind kind,
            KeyNaming naming,
            Settings settings,
            List<Output> outputs) {
        this(partId, entityName, kind, naming, settings, outputs, List.of());
    }

    public Destination(String partId, String entityName, AgentKind kind, KeyNaming naming, Settings settings) {
        this(partId, entityName, kind, naming, settings, List.of());
    }

    /** Describes the route without its outputs, which {@link #parts} adds. */
    public static Destination of(Entity entity, Route route, Agent target, Map<String, String> variables) {
        KeySettings keys = KeySettings.of(entity, route, target, variables);
        return new Destination(
                entity.id(),
                entity.name(),
                target.kind(),
                keys.resolvedNaming(),
                keys.resolvedSettings(entity.name()),
                List.of(),
                route.mapping().keyNames());
    }

    /**
     * Splits the route into one part for each role among those outputs, in the order of the roles. A stream, and a
     * route without outputs, is a single part. A missing variable throws an {@code INVALID_INPUT} problem.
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
                        partId + part.getKey().suffix, entityName, kind, naming, settings, part.getValue(), keyNames))
                .toList();
    }

    public Role role() {
        if (outputs.isEmpty()) {
            return isStream() ? Role.APPEND : Role.MIRROR;
        }
        return Role.of(outputs.get(0));
    }

    /** Whether the part only ever adds to Redis. Such a part is never swept, nor copied again for a new mapping. */
    public boolean appends() {
        return role() == Role.APPEND;
    }

    public boolean isStream() {
        return kind == AgentKind.REDIS_STREAMS;
    }

    public boolean hasList() {
        return outputs.stream().anyMatch(output -> output.type() == Output.Type.LIST);
    }

    /** Whether what the part writes can be compared with the table. */
    public boolean isVerifiable() {
        return isStream() || role() == Role.MIRROR;
    }

    /** Returns the key of the stream, for a destination that {@link #isStream}. */
    public String streamKey() {
        return StreamKey.of(entityName, naming, settings, Map.of());
    }

    public List<ParsedOutput> parsedOutputs(RowShape shape) {
        return outputs.stream()
                .map(output -> ParsedOutput.of(output, shape, settings.get(Setting.BINARY_ENCODING)))
                .toList();
    }

    /**
     * Whether Redis never shows some key column, because it is neither a field nor named by an output. Without outputs,
     * the row's key shows every key column.
     */
    public boolean hidesKey(RowShape shape) {
        List<RowShape.Field> named = namedFields(shape).toList();
        return !outputs.isEmpty()
                && shape.keys().stream().anyMatch(key -> !shape.writes(key.cell()) && !named.contains(key));
    }

    /** Returns the fields that the outputs read, and so none for a part without outputs. */
    public List<RowShape.Field> fieldsOfOutputs(RowShape shape) {
        boolean writesRows = outputs.stream().anyMatch(output -> output.value() == null);
        return Stream.concat(namedFields(shape), writesRows ? shape.fields().stream() : Stream.empty())
                .toList();
    }

    Stream<RowShape.Field> namedFields(RowShape shape) {
        return parsedOutputs(shape).stream()
                .flatMap(parsed -> parsed.templates().stream())
                .flatMap(template -> template.fields(shape).stream());
    }

    /** Whether the part mirrors a row to places that its key does not determine, and so keeps row notes on them. */
    public boolean notesPlaces(RowShape shape) {
        return role() == Role.MIRROR && !parsedOutputs(shape).stream().allMatch(ParsedOutput::hasFixedPlace);
    }

    /**
     * Returns the fields whose old values the source's log must carry. Only an invalidation needs any, since it makes
     * no copy that could record them in row notes.
     */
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
        /** Redis is kept equal to the table, and writing a change twice does no harm. */
        MIRROR(""),
        /** Nothing is removed, and a change that is written twice may show twice. */
        APPEND(":append"),
        /** Keys are only removed. A copy writes no rows, and only sweeps. */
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
