package io.millrace.service.document.text;

import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.service.spec.Refusals;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/**
 * A place in a document, which gives a refusal its line and its field. A field that is absent has its parent's line.
 */
public final class Location {
    private static final Pattern QUOTED_WORD = Pattern.compile("'(\\w+)[^']*'");
    private static final Pattern STEP = Pattern.compile("\\[(\\d{1,9})]|[^.\\[]+");
    private static final Pattern LINE = Pattern.compile("^Line (\\d+)");
    private static final int LONGEST_NAME = 100;

    private final YamlNode node;
    private final int line;
    private final String path;
    private final boolean standsForList;

    Location(YamlNode node, int line, String path) {
        this(node, line, path, false);
    }

    private Location(YamlNode node, int line, String path, boolean standsForList) {
        this.standsForList = standsForList;
        this.node = node;
        this.line = line;
        this.path = path;
    }

    YamlNode node() {
        return node;
    }

    int line() {
        return line;
    }

    String path() {
        return path;
    }

    public Location at(String name) {
        String below = (path.isEmpty() ? "" : path + ".") + StringUtils.truncate(name, LONGEST_NAME);
        YamlNode.Field field =
                node instanceof YamlNode.Fields fields ? fields.fields().get(name) : null;
        return field == null ? absent(below) : new Location(field.value(), field.line(), below);
    }

    public Location at(int index) {
        String below = path + "[" + index + "]";
        if (!(node instanceof YamlNode.Items list)) {
            return new Location(node, line, below, true);
        }
        return index < list.items().size()
                ? new Location(list.items().get(index), list.items().get(index).line(), below)
                : absent(below);
    }

    /** Returns the text that is written here, if there is one. */
    public Optional<String> text() {
        return node instanceof YamlNode.Text text && !node.isNull() ? Optional.of(text.value()) : Optional.empty();
    }

    public ProblemException invalid(String message, String remedy) {
        return locate(new Problem(Problem.Code.INVALID_INPUT, message, remedy));
    }

    /** Runs a step, and {@linkplain #blame locates} what it refuses at or below this place. */
    public <T> T checking(Supplier<T> step) {
        try {
            return step.get();
        } catch (ProblemException refusal) {
            throw refusal instanceof Located ? refusal : blame(refusal);
        }
    }

    public void checking(Runnable step) {
        checking(() -> {
            step.run();
            return true;
        });
    }

    /**
     * Locates each of the problems at its field, taken from this place. From there it goes further down if the message
     * quotes the name of a field.
     */
    public ProblemException blame(ProblemException refusal) {
        return located(Refusals.in(refusal).stream()
                .map(problem -> {
                    Location field = follow(Objects.requireNonNullElse(problem.field(), ""));
                    return QUOTED_WORD
                            .matcher(problem.message())
                            .results()
                            .flatMap(word -> field.find(word.group(1)).stream())
                            .findFirst()
                            .orElse(field)
                            .locate(problem)
                            .problem();
                })
                .toList());
    }

    public ProblemException locate(Problem problem) {
        String where = "Line " + line + (path.isEmpty() ? "" : ", " + path) + ": ";
        return located(List.of(new Problem(
                problem.code(),
                where + problem.message(),
                standsForList && text().filter(text -> text.contains(", ")).isPresent()
                        ? Fix.of("If these are several items, put them in brackets: [a, b].")
                                .then(problem.fix())
                        : problem.fix(),
                path.isEmpty() ? null : path,
                problem.recovery())));
    }

    /** As {@link Refusals#checkAll}, for checks that locate their own refusals. */
    public static void checkAll(List<Runnable> checks) {
        try {
            Refusals.checkAll(checks);
        } catch (ProblemException refusals) {
            throw located(Refusals.in(refusals));
        }
    }

    /** Joins located problems into one exception, whose message has a line for each, in the document's order. */
    static ProblemException located(List<Problem> found) {
        List<Problem> problems =
                found.stream().sorted(Comparator.comparingInt(Location::lineOf)).toList();
        Problem first = problems.get(0);
        if (problems.size() == 1) {
            return new Located(first, problems);
        }
        List<Problem> listed = problems.stream().limit(Refusals.MOST).toList();
        String lines = listed.stream().map(Problem::toString).collect(Collectors.joining("\n"));
        String remedy = problems.size() < Refusals.MOST
                ? "Correct these " + problems.size() + " mistakes."
                : "Correct these first " + Refusals.MOST + " mistakes; there may be more.";
        return new Located(first.withMessage(lines).withFix(Fix.of(remedy).then(fixesAsData(listed))), problems);
    }

    private static int lineOf(Problem located) {
        Matcher line = LINE.matcher(located.message());
        return line.find() ? Integer.parseInt(line.group(1)) : 0;
    }

    /** A message is plain text, so the fixes that an edge offers for copying or words by itself are given again. */
    private static Fix fixesAsData(List<Problem> problems) {
        Map<Fix, String> fieldsByFix = new LinkedHashMap<>();
        for (Problem problem : problems) {
            if (problem.fix().hasStatementOrAction()) {
                String field = Objects.requireNonNullElse(problem.field(), "the document");
                fieldsByFix.merge(problem.fix(), field, (earlier, next) -> earlier + " and " + next);
            }
        }
        return fieldsByFix.entrySet().stream()
                .map(entry -> Fix.of("For " + entry.getValue() + ":").then(entry.getKey()))
                .reduce(Fix.NONE, Fix::then);
    }

    /** Follows a path such as {@code embed[0].on} as far as the document has it. */
    private Location follow(String field) {
        Location location = this;
        for (Matcher step = STEP.matcher(field); step.find(); ) {
            if (step.group(1) != null) {
                location = location.at(Integer.parseInt(step.group(1)));
            } else if (location.names().contains(step.group())) {
                location = location.at(step.group());
            } else {
                break;
            }
        }
        return location;
    }

    /** Looks for a field among those here, and then among theirs. */
    private Optional<Location> find(String name) {
        return Stream.concat(Stream.of(this), names().stream().map(this::at))
                .filter(location -> location.names().contains(name))
                .findFirst()
                .map(location -> location.at(name));
    }

    private Set<String> names() {
        return node instanceof YamlNode.Fields fields ? fields.fields().keySet() : Set.of();
    }

    private Location absent(String below) {
        return new Location(new YamlNode.Text(line, "", true), line, below);
    }

    private static final class Located extends Refusals.Several {

        Located(Problem summary, List<Problem> problems) {
            super(summary, problems);
        }
    }
}
