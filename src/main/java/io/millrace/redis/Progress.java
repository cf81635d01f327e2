package io.millrace.redis;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.change.Position;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How far one part has got on one target. */
public sealed interface Progress {
    /** Names the copy that this progress builds on, which tells it from progress that Redis kept from an earlier copy. */
    long copyId();

    /** Returns the work that a mirror needs besides its changes, or null if there is none. */
    default @Nullable Owed owed() {
        return null;
    }

    /** Returns whether Redis lacks a part of the copy. */
    default boolean lacksCopy() {
        Owed owed = owed();
        return this instanceof Copying || (owed != null && owed.includesCopy());
    }

    /** Returns the position up to which Redis has the part's changes, given the checkpoint's live position. */
    default Optional<Position> position(Position live) {
        if (this instanceof Following following) {
            return Optional.of(Position.later(live, following.from()));
        }
        return this instanceof Parked parked ? Optional.of(parked.at()) : Optional.empty();
    }

    default Parked parkedAt(Position at) {
        return new Parked(copyId(), at, owed());
    }

    default Following followingFrom(Position from) {
        return new Following(copyId(), from, owed());
    }

    /** Returns the same place in the log with other work owed. */
    default Progress owing(@Nullable Owed next) {
        if (this instanceof Following following) {
            return new Following(copyId(), following.from(), next);
        }
        return this instanceof Parked parked ? new Parked(copyId(), parked.at(), next) : new Copied(copyId(), next);
    }

    /**
     * Redis has that many batches of a copy at a cut.
     *
     * @param bookmark null if the copy cannot be resumed
     */
    record Copying(
            long copyId,
            long batches,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Bookmark bookmark) implements Progress {
        public Copying(long copyId, long batches) {
            this(copyId, batches, null);
        }

        /** Returns the progress once the rows up to the bookmark, which must exist, have every change up to there. */
        public Copying caughtUpTo(Position at) {
            return new Copying(
                    copyId,
                    batches,
                    new Bookmark(at, Objects.requireNonNull(bookmark).sealedBound()));
        }
    }

    /**
     * A stream has the rows up to a bound, as they were at a position, and nothing of any later row.
     *
     * @param sealedBound one encrypted word, which only the engine reads
     */
    record Bookmark(Position at, String sealedBound) {}

    /** The copy has no position in a log to go on from. */
    record Copied(
            long copyId,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Owed owed) implements Progress {
        public Copied(long copyId) {
            this(copyId, null);
        }
    }

    /** The part is held, failing or catching up, and Redis has every change up to {@code at}. */
    record Parked(
            long copyId,
            Position at,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Owed owed) implements Progress {
        public Parked(long copyId, Position at) {
            this(copyId, at, null);
        }
    }

    /** Redis has every change up to the checkpoint's live position, or up to {@code from} while that is later. */
    record Following(
            long copyId,
            Position from,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Owed owed) implements Progress {
        public Following(long copyId, Position from) {
            this(copyId, from, null);
        }
    }
}
