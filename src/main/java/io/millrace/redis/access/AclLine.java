package io.millrace.redis.access;

import io.millrace.model.pipeline.Setting;
import io.millrace.model.problem.Fix;
import io.millrace.redis.Destination;
import io.millrace.redis.format.InternalKeys;
import io.millrace.redis.format.KeyPattern;
import io.millrace.redis.format.ParsedOutput;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The {@code ACL SETUSER} line that grants an account everything that Millrace needs.
 *
 * @param forOutputs the commands that outputs add, each after a space
 */
public record AclLine(String username, List<String> keyPatterns, String forOutputs) {
    public static final String COMMANDS = "+multi +exec +watch +hset +hdel +del +unlink +expire +persist +xadd"
            + " +hgetall +hmget +hexists +exists +type +ttl +scan +hscan +xrange +xrevrange +xlen +xinfo"
            + " +ping +info +select +wait +asking +cluster|slots +cluster|nodes +client|setname";

    private static final int MAX_PATTERNS = 40;

    public static AclLine of(String username, Collection<Destination> destinations) {
        return forKeys(
                username,
                Stream.concat(
                                destinations.stream()
                                        .map(destination ->
                                                literal(destination.settings().get(Setting.DEAD_LETTER_KEY)))
                                        .filter(key -> !key.isEmpty()),
                                destinations.stream()
                                        .filter(destination ->
                                                destination.outputs().isEmpty())
                                        .map(destination -> destination.isStream()
                                                ? literal(destination.streamKey())
                                                : pattern(keys(destination))))
                        .toList(),
                destinations.stream()
                        .flatMap(destination -> OutputCommands.parsedOutputs(destination).stream())
                        .toList());
    }

    public static AclLine of(String username, KeyPattern keys) {
        return forKeys(username, List.of(pattern(keys)), List.of());
    }

    public static AclLine ofOutputs(String username, List<ParsedOutput> parsedOutputs) {
        return forKeys(username, List.of(), parsedOutputs);
    }

    /** Returns the pattern of the default hash's keys, with only its literal start and end. */
    static KeyPattern keys(Destination destination) {
        return KeyPattern.of(
                destination.naming(), List.of(), destination.settings().get(Setting.BINARY_ENCODING));
    }

    /** Returns the rules alone, which is the form that managed services take. */
    public String accessString() {
        return "on ~" + InternalKeys.PREFIX + "* "
                + keyPatterns.stream().map(pattern -> "~" + pattern + " ").collect(Collectors.joining()) + COMMANDS
                + forOutputs;
    }

    public String command() {
        return grant(accessString());
    }

    /**
     * Returns the command that adds those rules to the account. It quotes a name that redis-cli would otherwise split.
     */
    String grant(String rules) {
        String name = username.isBlank() ? "default" : username;
        return "ACL SETUSER " + (name.matches("[^\\s\"']*") ? name : '"' + name.replaceAll("[\"\\\\]", "\\\\$0") + '"')
                + " " + rules;
    }

    public Fix fix() {
        return Fix.run("Run:", command())
                .then("A managed service takes the part from 'on' as the user's access string.");
    }

    private static AclLine forKeys(String username, List<String> patterns, List<ParsedOutput> parsedOutputs) {
        SortedSet<String> distinct = new TreeSet<>(patterns);
        parsedOutputs.forEach(parsed -> distinct.add(parsed.keys().glob(AclLine::literal)));
        String added = parsedOutputs.stream()
                .flatMap(parsed -> OutputCommands.all(parsed).stream())
                .map(name -> " +" + name.toLowerCase(Locale.ROOT))
                .distinct()
                .filter(grant -> !COMMANDS.contains(grant + " "))
                .collect(Collectors.joining());
        if (distinct.size() <= MAX_PATTERNS) {
            return new AclLine(username, List.copyOf(distinct), added);
        }
        String shared = distinct.first();
        while (!distinct.last().startsWith(shared)) {
            shared = shared.substring(0, shared.offsetByCodePoints(shared.length(), -1));
        }
        return new AclLine(username, List.of(shared + "*"), added);
    }

    private static String pattern(KeyPattern keys) {
        return literal(keys.head()) + "*" + literal(keys.tail());
    }

    /**
     * Puts a wildcard in place of each character that an ACL pattern cannot hold, or that would not survive pasting.
     */
    private static String literal(String text) {
        return text.replaceAll("[\\x00-\\x20\"'`\\\\*\\[\\]()]", "?");
    }
}
