package io.millrace.service.webhook;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.status.Notifier.Level;
import java.net.URI;
import java.util.List;

/**
 * A receiver of notifications.
 *
 * @param url a secret as a whole, since services put tokens in any part of it
 * @param levels the levels of the notifications that it gets, from the mildest up
 */
public record Webhook(String id, String name, Secret url, Secret secret, List<Level> levels, boolean paused) {

    /** Returns the URL's scheme, host and port, with a mask in place of anything more. */
    public String shownUrl() {
        URI uri = URI.create(url.reveal());
        String origin = uri.getScheme() + "://" + uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort());
        return url.reveal().equals(origin) ? origin : origin + "/" + Secret.HIDDEN;
    }

    /** Describes the webhook in one line for the audit trail. */
    public String summary() {
        return name + ": " + shownUrl() + (paused ? ", paused" : "");
    }

    /**
     * A webhook as a user gives it. A URL or a secret that is empty or as it was shown stays as it is; a new webhook
     * without a secret gets a random one.
     *
     * @param levels none for warnings and errors
     */
    public record Draft(String name, Secret url, Secret secret, List<Level> levels, boolean paused) {}
}
