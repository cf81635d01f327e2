package io.millrace.service.credentials;

import io.millrace.model.pipeline.AddressSyntax.Client;
import io.millrace.model.pipeline.AddressSyntax.Parameter;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a pasted command line of a database's own client, such as {@code psql -h db shop}, as the parameters of a
 * connection string. Nothing is run or expanded.
 */
record ClientCommand(AgentKind kind, List<Parameter> parameters) {
    private static final String WORD_PART = "'[^']*+'|\"(?:[^\"\\\\]|\\\\.)*+\"|\\\\.|[^\\s'\"\\\\]++";
    private static final Pattern PART = Pattern.compile(WORD_PART, Pattern.DOTALL);
    private static final Pattern WORD = Pattern.compile("\\G\\s*+((?:" + WORD_PART + ")++)", Pattern.DOTALL);
    private static final Pattern COMMAND = Pattern.compile(
            "(?:\\$ )?(?<variables>(?:[A-Z_]++=(?:" + WORD_PART + ")*+\\s++)*+)"
                    + "(?<client>[a-z][a-z0-9-]*+)\\s(?<arguments>.*)",
            Pattern.DOTALL);
    /** For every client, these options take no value unless one is joined to them. */
    private static final Set<String> SWITCHES = Set.of("tls", "ssl");

    static Optional<ClientCommand> parse(String text) {
        Matcher parts = COMMAND.matcher(text.replaceAll("\\\\\r?\n", " "));
        if (!parts.matches()) {
            return Optional.empty();
        }
        for (AgentKind kind : AgentKind.all()) {
            Optional<Client> client = kind.client().filter(its -> its.commands().contains(parts.group("client")));
            if (client.isPresent()) {
                return Optional.of(read(kind, client.get(), parts));
            }
        }
        return Optional.empty();
    }

    private static ClientCommand read(AgentKind kind, Client client, Matcher parts) {
        List<Parameter> parameters = new ArrayList<>();
        for (String assignment : words(parts.group("variables"))) {
            String[] pair = assignment.split("=", 2);
            parameters.add(new Parameter(client.variables().apply(pair[0]), pair[1]));
        }
        Deque<String> words = words(parts.group("arguments"));
        boolean hasOperand = false;
        while (!words.isEmpty()) {
            String word = words.remove();
            if (word.length() > 1 && word.startsWith("-")) {
                parameters.add(option(client, word, words));
            } else if (hasOperand || !kind.isSource()) {
                throw unreadable("has a word that belongs to no option");
            } else {
                hasOperand = true;
                parameters.add(new Parameter("dbname", word));
            }
        }
        return new ClientCommand(kind, parameters);
    }

    /** Takes the option's value from the words that follow, unless it is joined to the option. */
    private static Parameter option(Client client, String word, Deque<String> following) {
        boolean isLong = word.startsWith("--");
        String[] pair = isLong ? word.substring(2).split("=", 2) : new String[] {word.substring(0, 2)};
        String name = isLong ? pair[0] : client.shortOptions().getOrDefault(pair[0], pair[0]);
        if (pair.length == 2 || (!isLong && word.length() > 2)) {
            return new Parameter(name, isLong ? pair[1] : word.substring(2));
        }
        boolean isSwitch = SWITCHES.contains(name) || client.switches().contains(name);
        return new Parameter(name, isSwitch || following.isEmpty() ? "" : following.remove());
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
