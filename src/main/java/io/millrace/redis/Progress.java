package io.millrace.redis;

import io.millrace.model.change.Position;
import java.util.Optional;

/** How far one entity has got on one target. */
public sealed interface Progress {
    /** Names the copy that this progress builds on, so that progress which Redis kept from an earlier one is told apart. */
    long copyId();

    /** Up to where Redis has the entity's changes, given the checkpoint's live position. */
    default Optional<Position> position(Position live) {
        if (this instanceof Following following) {
            return Optional.of(Position.later(live, following.from()));
        }
        return this instanceof Parked parked ? Optional.of(parked.at()) : Optional.empty();
    }

    /** Redis has that many batches of the copy. */
    record Copying(long copyId, long batches) implements Progress {}

    /** The copy is complete and has no place in a log. */
    record Copied(long copyId) implements Progress {}

    /** Held, failing or catching up: Redis has every change up to {@code at}. */
    record Parked(long copyId, Position at) implements Progress {}

    /** Redis has every change up to the checkpoint's live position, or up to {@code from} while that is later. */
    record Following(long copyId, Position from) implements Progress {}
}
