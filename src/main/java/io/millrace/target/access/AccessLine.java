package io.millrace.target.access;

import io.millrace.pipeline.Setting;
import io.millrace.target.Destination;
import io.millrace.target.format.KeyPattern;
import io.millrace.target.format.OwnKeys;
import java.util.Collection;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The full set of permissions, as a user would grant it. */
public record AccessLine(String username, List<String> keyPatterns) {
    public static final String COMMANDS = "+multi +exec +watch +hset +hdel +del +expire +persist +xadd"
            + " +hgetall +hmget +hexists +exists +type +ttl +scan +xrange +xlen +xinfo"
            + " +ping +info +select +wait +asking +cluster|slots +cluster|nodes +client|setname";

    private static final int MAX_PATTERNS = 40;

    public static AccessLine of(String username, Collection<Destination> destinations) {
        return forKeys(
                username,
                destinations.stream()
                        .map(destination ->
                                destination.appends() ? literal(destination.streamKey()) : pattern(keys(destination)))
                        .toList());
    }

    public static AccessLine of(String username, KeyPattern keys) {
        return forKeys(username, List.of(pattern(keys)));
    }

    /** A mirror's keys, but for their columns. */
    static KeyPattern keys(Destination destination) {
        return KeyPattern.of(
                destination.naming(), List.of(), destination.settings().get(Setting.BINARY_ENCODING));
    }

    /** As managed services take it. */
    public String accessString() {
        return "on ~" + OwnKeys.PREFIX + "* "
                + keyPatterns.stream().map(pattern -> "~" + pattern + " ").collect(Collectors.joining()) + COMMANDS;
    }

    public String command() {
        return "ACL SETUSER " + (username.isBlank() ? "default" : username) + " " + accessString();
    }

    public String advice() {
        return "Run `" + command() + "` or, on a managed service, give the user the access string `" + accessString()
                + "`.";
    }

    private static AccessLine forKeys(String username, List<String> patterns) {
        SortedSet<String> distinct = new TreeSet<>(patterns);
        if (distinct.size() <= MAX_PATTERNS) {
            return new AccessLine(username, List.copyOf(distinct));
        }
        String shared = distinct.first();
        while (!distinct.last().startsWith(shared)) {
            shared = shared.substring(0, shared.offsetByCodePoints(shared.length(), -1));
        }
        return new AccessLine(username, List.of(shared + "*"));
    }

    private static String pattern(KeyPattern keys) {
        return literal(keys.head()) + "*" + literal(keys.tail());
    }

    /** An ACL pattern cannot hold a space, and quotes would not survive pasting; any one character stands in. */
    private static String literal(String text) {
        return text.replaceAll("[\\x00-\\x20\"'`\\\\*\\[\\]()]", "?");
    }
}
