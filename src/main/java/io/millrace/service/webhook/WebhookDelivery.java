package io.millrace.service.webhook;

import io.millrace.model.status.Notifier.Level;
import java.time.Duration;
import java.time.Instant;

/**
 * One notification on its way to one webhook. Its id and its body are the same at every attempt.
 *
 * @param notificationId 0 for a test
 * @param nextAt when a pending one may be tried
 * @param result of the last attempt, in Millrace's words; empty until it has ended
 */
public record WebhookDelivery(
        String id,
        long notificationId,
        Instant createdAt,
        Level level,
        String message,
        String body,
        State state,
        int attempts,
        Instant nextAt,
        String result) {

    private static final Duration MAX_PAUSE = Duration.ofMinutes(5);
    private static final Duration GIVE_UP_AFTER = Duration.ofHours(24);

    /** Returns the delivery with one more attempt, which no other replica repeats before the given time. */
    WebhookDelivery attempted(Instant heldUntil) {
        return new WebhookDelivery(
                id, notificationId, createdAt, level, message, body, state, attempts + 1, heldUntil, "");
    }

    /**
     * Returns the delivery after an attempt. The pause before the next attempt doubles, from one second. A test is
     * tried only once, because a user waits for it.
     */
    WebhookDelivery after(WebhookResponse answer, Instant now) {
        State next = switch (answer.kind()) {
            case ACCEPTED -> State.DELIVERED;
            case REJECTED -> State.FAILED;
            case TRY_AGAIN ->
                notificationId == 0 || createdAt.plus(GIVE_UP_AFTER).isBefore(now) ? State.FAILED : State.PENDING;
        };
        long pause = Math.max(1L << Math.min(attempts - 1, 20), answer.retryAfterSeconds());
        Instant again = next == State.PENDING ? now.plusSeconds(Math.min(pause, MAX_PAUSE.toSeconds())) : now;
        return new WebhookDelivery(
                id, notificationId, createdAt, level, message, body, next, attempts, again, answer.text());
    }

    public enum State {
        PENDING,
        DELIVERED,
        FAILED
    }
}
