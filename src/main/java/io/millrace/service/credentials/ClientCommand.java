package io.millrace.service.credentials;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.credentials.ConnectionString.Parameter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A pasted command line of a database's own client, with its options as the parameters of a connection string. Nothing is run
 * or expanded.
 */
record ClientCommand(AgentKind kind, List<Parameter> parameters) {
    private static final String WORD_PART = "'[^']*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|\\\\.|[^\\s'\"\\\\]++";
    private static final Pattern PART = Pattern.compile(WORD_PART, Pattern.DOTALL);
    private static final Pattern WORD = Pattern.compile("\\G\\s*+((?:" + WORD_PART + ")++)", Pattern.DOTALL);
    private static final Pattern COMMAND = Pattern.compile(
            "(?:\\$ )?(?<variables>(?:[A-Z_]++=(?:" + WORD_PART + ")*+\\s++)*+)"
                    + "(?<client>psql|mysql|mariadb|mongosh|mongo|redis-cli|valkey-cli)\\s(?<arguments>.*)",
            Pattern.DOTALL);
    /** These options take no value, unless one is joined to them. */
    private static final Set<String> SWITCHES =
            Set.of("tls", "ssl", "insecure", "cluster", "ssl-verify-server-cert", "tlsInsecure");

    static Optional<ClientCommand> parse(String text) {
        Matcher parts = COMMAND.matcher(text.replaceAll("\\\\\r?\n", " "));
        if (!parts.matches()) {
            return Optional.empty();
        }
        AgentKind kind = switch (parts.group("client")) {
            case "psql" -> AgentKind.POSTGRESQL;
            case "mysql" -> AgentKind.MYSQL;
            case "mariadb" -> AgentKind.MARIADB;
            case "mongosh", "mongo" -> AgentKind.MONGODB;
            default -> AgentKind.REDIS;
        };
        List<Parameter> parameters = new ArrayList<>();
        words(parts.group("variables")).forEach(assignment -> parameters.add(variable(assignment)));
        Deque<String> words = words(parts.group("arguments"));
        boolean hasOperand = false;
        while (!words.isEmpty()) {
            String word = words.remove();
            if (word.length() > 1 && word.startsWith("-")) {
                parameters.add(option(kind, word, words));
            } else if (hasOperand || !kind.isSource()) {
                throw unreadable("has a word that belongs to no option");
            } else {
                hasOperand = true;
                parameters.add(new Parameter("dbname", word));
            }
        }
        return Optional.of(new ClientCommand(kind, parameters));
    }

    private static Parameter variable(String assignment) {
        String[] pair = assignment.split("=", 2);
        return new Parameter(
                switch (pair[0]) {
                    case "MYSQL_PWD", "REDISCLI_AUTH" -> "password";
                    case "PGCHANNELBINDING" -> "channel_binding";
                    default -> pair[0].startsWith("PG") ? pair[0].substring(2).toLowerCase(Locale.ROOT) : pair[0];
                },
                pair[1]);
    }

    /** Takes the option's value from the words that follow, unless it is joined to the option. */
    private static Parameter option(AgentKind kind, String word, Deque<String> following) {
        boolean isLong = word.startsWith("--");
        String[] pair = isLong ? word.substring(2).split("=", 2) : new String[] {word.substring(0, 2)};
        String name = isLong ? pair[0] : shortOptions(kind).getOrDefault(pair[0], pair[0]);
        if (pair.length == 2 || (!isLong && word.length() > 2)) {
            return new Parameter(name, isLong ? pair[1] : word.substring(2));
        }
        // The SQL clients ask for the password at a prompt, and so do not take the next word for it.
        boolean prompts = name.equals("password") && kind.isSource() && kind != AgentKind.MONGODB;
        return new Parameter(name, prompts || SWITCHES.contains(name) || following.isEmpty() ? "" : following.remove());
    }

    private static Map<String, String> shortOptions(AgentKind kind) {
        return switch (kind) {
            case POSTGRESQL -> Map.of("-h", "host", "-p", "port", "-U", "user", "-d", "dbname", "-W", "password");
            case MYSQL, MARIADB -> Map.of("-h", "host", "-P", "port", "-u", "user", "-D", "dbname", "-p", "password");
            case MONGODB -> Map.of("-u", "user", "-p", "password");
            case REDIS, REDIS_STREAMS ->
                Map.of("-h", "host", "-p", "port", "-a", "password", "-n", "dbname", "-u", "dbname", "-c", "cluster");
        };
    }

    /** Splits a text as a shell does. */
    private static Deque<String> words(String text) {
        Deque<String> words = new ArrayDeque<>();
        Matcher word = WORD.matcher(text);
        int end = 0;
        while (word.find()) {
            words.add(PART.matcher(word.group(1)).replaceAll(part -> Matcher.quoteReplacement(unquote(part.group()))));
            end = word.end();
        }
        if (!text.substring(end).isBlank()) {
            throw unreadable("has a quote that is not closed");
        }
        return words;
    }

    private static String unquote(String part) {
        return switch (part.charAt(0)) {
            case '\'' -> part.substring(1, part.length() - 1);
            case '"' -> part.substring(1, part.length() - 1).replaceAll("\\\\([\"\\\\$`])", "$1");
            case '\\' -> part.substring(1);
            default -> part;
        };
    }

    private static ProblemException unreadable(String fault) {
        return Refusal.invalid(
                "The command in 'connectionString' " + fault + ".",
                "Paste the command that only connects, or the address alone.");
    }
}
