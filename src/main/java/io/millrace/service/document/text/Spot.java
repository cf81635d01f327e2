package io.millrace.service.document.text;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/** A place in a document, by which a refusal gets its line and field. A field that is absent has its parent's line. */
public final class Spot {
    private static final Pattern QUOTED_WORD = Pattern.compile("'(\\w+)[^']*'");
    private static final int LONGEST_NAME = 100;

    private final Node node;
    private final int line;
    private final String path;

    Spot(Node node, int line, String path) {
        this.node = node;
        this.line = line;
        this.path = path;
    }

    Node node() {
        return node;
    }

    public Spot at(String name) {
        String below = (path.isEmpty() ? "" : path + ".") + StringUtils.truncate(name, LONGEST_NAME);
        Node.Field field = node instanceof Node.Fields fields ? fields.fields().get(name) : null;
        return field == null ? absent(below) : new Spot(field.value(), field.line(), below);
    }

    public Spot at(int index) {
        String below = path + "[" + index + "]";
        if (!(node instanceof Node.Items list)) {
            // One item may stand for a list.
            return new Spot(node, line, below);
        }
        return index < list.items().size()
                ? new Spot(list.items().get(index), list.items().get(index).line(), below)
                : absent(below);
    }

    /** Empty unless a text is written here. */
    public Optional<String> text() {
        return node instanceof Node.Text text && !node.isNull() ? Optional.of(text.value()) : Optional.empty();
    }

    public ProblemException invalid(String message, String remedy) {
        return locate(new Problem(Problem.Code.INVALID_INPUT, message, remedy));
    }

    /** Gives what the step refuses this place or, if the message names one of the fields below it, that one. */
    public <T> T checking(Supplier<T> step) {
        try {
            return step.get();
        } catch (ProblemException refusal) {
            throw refusal instanceof Located ? refusal : blame(refusal.problem());
        }
    }

    public void checking(Runnable step) {
        checking(() -> {
            step.run();
            return true;
        });
    }

    public ProblemException blame(Problem problem) {
        return QUOTED_WORD
                .matcher(problem.message())
                .results()
                .flatMap(word -> find(word.group(1)).stream())
                .findFirst()
                .orElse(this)
                .locate(problem);
    }

    public ProblemException locate(Problem problem) {
        String where = "Line " + line + (path.isEmpty() ? "" : ", " + path) + ": ";
        return new Located(problem.withMessage(where + problem.message()));
    }

    /** Among the fields here, and then among theirs. */
    private Optional<Spot> find(String name) {
        return Stream.concat(Stream.of(this), names().stream().map(this::at))
                .filter(spot -> spot.names().contains(name))
                .findFirst()
                .map(spot -> spot.at(name));
    }

    private Set<String> names() {
        return node instanceof Node.Fields fields ? fields.fields().keySet() : Set.of();
    }

    private Spot absent(String below) {
        return new Spot(new Node.Text(line, "", true), line, below);
    }

    private static final class Located extends ProblemException {
        Located(Problem problem) {
            super(problem, null);
        }
    }
}
