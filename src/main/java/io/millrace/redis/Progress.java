package io.millrace.redis;

import io.millrace.model.change.Position;
import java.util.Optional;

/** How far one part has got on one target. */
public sealed interface Progress {
    /**
     * Names the copy that this progress builds on, which tells it from progress that Redis kept from an earlier copy.
     */
    long copyId();

    /** Returns the position up to which Redis has the part's changes, given the checkpoint's live position. */
    default Optional<Position> position(Position live) {
        if (this instanceof Following following) {
            return Optional.of(Position.later(live, following.from()));
        }
        return this instanceof Parked parked ? Optional.of(parked.at()) : Optional.empty();
    }

    /** Redis has that many batches of the copy. */
    record Copying(long copyId, long batches) implements Progress {}

    /** The copy is complete, and has no position in a log to go on from. */
    record Copied(long copyId) implements Progress {}

    /** The part is held, failing or catching up, and Redis has every change up to {@code at}. */
    record Parked(long copyId, Position at) implements Progress {}

    /** Redis has every change up to the checkpoint's live position, or up to {@code from} while that is later. */
    record Following(long copyId, Position from) implements Progress {}
}
