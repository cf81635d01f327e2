package io.millrace.model.pipeline;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the user last told an entity to do. It is stored before a command answers, so a restart forgets none.
 *
 * @param request rises with each command that asks for a fresh start, whatever the entity has done before
 * @param withCopy whether a route that has not served this request copies the table, or follows from now
 * @param spared the parts where {@code REPLACE} does not hold, since nobody has given leave to remove what Redis has there
 * @param rowsPerSecond the limit on the requested copy; null if the entity's setting applies
 */
public record DesiredState(
        Mode mode,
        long request,
        boolean withCopy,
        WriteMethod writeMethod,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) Set<Part> spared,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Long rowsPerSecond) {
    public static final DesiredState NEW = new DesiredState(Mode.NEW, 0, true, WriteMethod.AUTOMATIC);

    public DesiredState {
        spared = Objects.requireNonNullElse(spared, Set.of());
    }

    public DesiredState(Mode mode, long request, boolean withCopy, WriteMethod writeMethod) {
        this(mode, request, withCopy, writeMethod, Set.of(), null);
    }

    public DesiredState inMode(Mode other) {
        return new DesiredState(other, request, withCopy, writeMethod, spared, rowsPerSecond);
    }

    /** @param limit 0 to keep the present one */
    DesiredState limitedTo(long limit) {
        return limit == 0 ? this : new DesiredState(mode, request, withCopy, writeMethod, spared, limit);
    }

    public DesiredState copying(boolean copies) {
        return new DesiredState(mode, request, copies, writeMethod, spared, rowsPerSecond);
    }

    /** The permission to remove keys that was given for a one-time copy does not extend to the copies that follow it. */
    public DesiredState withoutOneTimeReplace() {
        return mode == Mode.COPY_ONCE && writeMethod == WriteMethod.REPLACE
                ? new DesiredState(mode, request, withCopy, WriteMethod.AUTOMATIC)
                : this;
    }

    /** The same request, once the entity has gained parts that the command did not mean. They are copied, and spared. */
    public DesiredState widenedBy(List<Part> gained) {
        if (gained.isEmpty()) {
            return this;
        }
        return writeMethod == WriteMethod.REPLACE
                ? replacingAllBut(Stream.concat(spared.stream(), gained.stream()))
                : copying(true);
    }

    public DesiredState replacingAllBut(Stream<Part> parts) {
        return new DesiredState(
                mode, request, true, WriteMethod.REPLACE, parts.collect(Collectors.toUnmodifiableSet()), rowsPerSecond);
    }

    public WriteMethod methodFor(Part part) {
        return spared.contains(part) ? WriteMethod.AUTOMATIC : writeMethod;
    }

    /** Whether the entity has been told to write. */
    public boolean isActive() {
        return mode == Mode.RUN || mode == Mode.COPY_ONCE;
    }

    /** What an entity writes to one target under one name in the checkpoint. */
    public record Part(String targetId, String name) {}

    public enum Mode {
        /** Saved and never started: nothing is set up at the source. */
        NEW,
        RUN,
        /** Changes reach the journal, and wait there. */
        HOLD,
        /** Copies, then holds. */
        COPY_ONCE
    }

    /** Whether a requested copy removes the keys that it did not write. */
    public enum WriteMethod {
        /** Any copy but the first does. */
        AUTOMATIC,
        OVERWRITE,
        /** Always; a stream gets its marker even on a first copy. */
        REPLACE
    }
}
