package io.millrace.security;

import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/**
 * The user or the part of Millrace that an entry of the audit trail names.
 *
 * @param address empty where no request is being served
 */
public record Actor(String name, Channel channel, String address) {
    public static Actor of(Caller caller, Channel channel) {
        String token = caller.tokenName().isEmpty() ? "" : " (token " + caller.tokenName() + ")";
        return named(caller.username() + token, channel);
    }

    /** Names an action that Millrace takes by itself, such as "schedule nightly". */
    public static Actor system(String name) {
        return new Actor(name, Channel.SYSTEM, "");
    }

    static Actor named(String name, Channel channel) {
        return new Actor(
                name,
                channel,
                RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes serving
                        ? serving.getRequest().getRemoteAddr()
                        : "");
    }

    public enum Channel {
        REST,
        UI,
        MCP,
        SYSTEM
    }
}
