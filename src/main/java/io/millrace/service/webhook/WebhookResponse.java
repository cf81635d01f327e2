package io.millrace.service.webhook;

/**
 * The outcome of one attempt to call a webhook.
 *
 * @param text never holds anything that the receiver wrote, but for its status
 * @param retryAfterSeconds 0 unless the receiver asked for a pause
 */
record WebhookResponse(Kind kind, String text, long retryAfterSeconds) {

    static WebhookResponse of(int status, long retryAfterSeconds) {
        String text = "The receiver answered " + status + ".";
        return switch (status) {
            // These statuses reject this one message, so retrying it would hold up all later ones. Any other failure
            // may be fixed at the receiver.
            case 400, 413, 422 -> new WebhookResponse(Kind.REJECTED, text + " Check what it expects of a message.", 0);
            case 401, 403 -> tryAgain(text + " Check the secret, and any token in the URL.");
            case 404, 405, 410 -> tryAgain(text + " Check the URL's path, and that it takes POST.");
            case 301, 302, 303, 307, 308 -> tryAgain(text + " Redirects are not followed: give the final URL.");
            default -> new WebhookResponse(status / 100 == 2 ? Kind.ACCEPTED : Kind.TRY_AGAIN, text, retryAfterSeconds);
        };
    }

    /** Returns the outcome of an attempt that failed, and may succeed later. */
    static WebhookResponse tryAgain(String why) {
        return new WebhookResponse(Kind.TRY_AGAIN, why, 0);
    }

    enum Kind {
        ACCEPTED,
        TRY_AGAIN,
        REJECTED
    }
}
