package io.millrace.model.pipeline;

import org.jspecify.annotations.Nullable;

/**
 * A pipeline's connection to one database or one Redis.
 *
 * @param credentials null until the user has sent them
 * @param settings for a target, the defaults of its entities
 */
public record Agent(
        String id, AgentKind kind, String userTag, @Nullable Credentials credentials, Settings settings) {
    /** Returns what users see the agent called, such as "Redis (cache)". */
    public String label() {
        return userTag.isEmpty() ? kind.title() : kind.title() + " (" + userTag + ")";
    }

    public Agent withCredentials(Credentials next) {
        return new Agent(id, kind, userTag, next, settings);
    }

    public Agent withSettings(Settings next) {
        return new Agent(id, kind, userTag, credentials, next);
    }
}
