package io.millrace.model.pipeline;

import io.millrace.model.pipeline.DesiredState.Mode;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.problem.Refusal;
import org.jspecify.annotations.Nullable;

/** What entities can be told to do, whether by a request, a pipeline document or a schedule. */
public sealed interface Command {
    /** Returns the command's name in the audit trail. */
    default String action() {
        return getClass().getSimpleName();
    }

    /** A command's {@code rowsPerSecond} limits its copy or comparison. With 0, the entity's setting applies. */
    private static void requireRate(long rowsPerSecond) {
        if (rowsPerSecond < 0) {
            throw Refusal.invalid("'rowsPerSecond' is negative.", "Give a positive number, or leave it out.");
        }
    }

    /** A command whose whole effect is a new {@link DesiredState}, which the workers then follow. */
    sealed interface StateChange extends Command {
        DesiredState applyTo(DesiredState state);
    }

    /**
     * Goes on where the entity stopped.
     *
     * @param withCopy true to copy in any case, false never to copy, and null to copy only what was never copied
     */
    record Start(@Nullable Boolean withCopy, WriteMethod method, long rowsPerSecond) implements StateChange {
        public Start {
            requireRate(rowsPerSecond);
        }

        public Start(@Nullable Boolean withCopy, WriteMethod method) {
            this(withCopy, method, 0);
        }

        public Start() {
            this(null, WriteMethod.AUTOMATIC);
        }

        @Override
        public DesiredState applyTo(DesiredState state) {
            return started(state).limitedTo(rowsPerSecond);
        }

        private DesiredState started(DesiredState state) {
            if (Boolean.TRUE.equals(withCopy)) {
                return new Redo(true, method).applyTo(state);
            }
            boolean copies = withCopy == null;
            if (!copies && state.mode() == Mode.RUN) {
                // Storing "no copy" would make the entity give up a copy under way at the next crash.
                return state;
            }
            // The copy for which the stored method was chosen may still be waiting, so a plain start keeps that method.
            return method == WriteMethod.AUTOMATIC
                    ? state.withoutOneTimeReplace().inMode(Mode.RUN).copying(copies)
                    : new DesiredState(Mode.RUN, state.request(), copies, method);
        }
    }

    /** Runs the entity and, unlike {@link Start}, leaves whether and how it is copied as a document has set it. */
    record Resume() implements StateChange {
        @Override
        public DesiredState applyTo(DesiredState state) {
            return state.inMode(Mode.RUN);
        }
    }

    /** Stops writing to Redis. An entity that was never started stays new, so that the source is not set up for it. */
    record Hold() implements StateChange {
        @Override
        public DesiredState applyTo(DesiredState state) {
            return state.mode() == Mode.NEW
                    ? state
                    : state.withoutOneTimeReplace().inMode(Mode.HOLD);
        }
    }

    /** Forgets the entity's position, and then copies it again or follows the log from now. */
    record Redo(boolean withCopy, WriteMethod method, long rowsPerSecond) implements StateChange {
        public Redo {
            requireRate(rowsPerSecond);
        }

        public Redo(boolean withCopy, WriteMethod method) {
            this(withCopy, method, 0);
        }

        @Override
        public DesiredState applyTo(DesiredState state) {
            return new DesiredState(Mode.RUN, state.request() + 1, withCopy, method).limitedTo(rowsPerSecond);
        }
    }

    /** Copies the entity, and then holds it. */
    record CopyOnce(WriteMethod method, long rowsPerSecond) implements StateChange {
        public CopyOnce {
            requireRate(rowsPerSecond);
        }

        public CopyOnce(WriteMethod method) {
            this(method, 0);
        }

        @Override
        public DesiredState applyTo(DesiredState state) {
            return new DesiredState(Mode.COPY_ONCE, state.request() + 1, true, method).limitedTo(rowsPerSecond);
        }
    }

    /**
     * Copies the entity again, after which it runs only if it ran before. An entity whose last copy has not ended is
     * skipped, because a copy that takes longer than a schedule's period would otherwise never end.
     */
    record Recopy() implements StateChange {
        @Override
        public DesiredState applyTo(DesiredState state) {
            return state.mode() == Mode.RUN
                    ? new Redo(true, WriteMethod.AUTOMATIC).applyTo(state)
                    : new CopyOnce(WriteMethod.AUTOMATIC).applyTo(state);
        }
    }

    /** A command that runs as a verification, of which a pipeline has one at a time. */
    sealed interface Comparison extends Command {
        boolean repair();

        long rowsPerSecond();

        /** Returns the condition on the mirrors' rows, or the empty text for all rows and a search for extra keys. */
        String where();
    }

    /** Compares the source with Redis, and corrects the differences if {@code repair} is set. */
    record Verify(boolean repair, long rowsPerSecond, String where) implements Comparison {
        public Verify {
            requireRate(rowsPerSecond);
        }

        public Verify(boolean repair, long rowsPerSecond) {
            this(repair, rowsPerSecond, "");
        }

        @Override
        public String action() {
            return repair ? "Repair" : "Verify";
        }
    }

    /** Writes some rows of a mirror again, where Redis differs. It leaves the entity's position and copy as they are. */
    record RedoRows(String where, long rowsPerSecond) implements Comparison {
        public RedoRows {
            requireRate(rowsPerSecond);
        }

        @Override
        public boolean repair() {
            return true;
        }
    }
}
