package io.millrace.service.spec;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Collects the refusals of independent checks, so that a user learns of all mistakes in one try. */
public final class Refusals {

    /** Checking stops here, because each refusal may cost a query, and nobody reads more. */
    public static final int MOST = 50;

    private final List<Problem> found = new ArrayList<>();

    public static void checkAll(Runnable... checks) {
        checkAll(List.of(checks));
    }

    /** Runs checks that share no server, so that none need wait for one that failed, and throws what they refused. */
    public static void checkAll(List<Runnable> checks) {
        Refusals refusals = new Refusals();
        checks.forEach(check -> refusals.collect(check, problem -> problem));
        refusals.throwIfAny();
    }

    /** Maps the items of a list. What the step refuses gets the field of its item, such as {@code outputs[1]}. */
    public static <T, R> List<R> each(String field, List<T> items, Function<T, R> step) {
        Refusals refusals = new Refusals();
        List<R> results = new ArrayList<>();
        for (int index = 0; index < items.size(); index++) {
            T item = items.get(index);
            refusals.checkAt(field + "[" + index + "]", () -> results.add(step.apply(item)));
        }
        refusals.throwIfAny();
        return List.copyOf(results);
    }

    /** As {@link #each}, for a check without a result. */
    public static <T> void forEach(String field, List<T> items, Consumer<T> check) {
        each(field, items, item -> {
            check.accept(item);
            return item;
        });
    }

    /** Returns all the problems that an exception stands for. */
    public static List<Problem> in(ProblemException refusal) {
        return refusal instanceof Several several ? several.problems : List.of(refusal.problem());
    }

    /** Returns the same problems under the code {@code INVALID_INPUT}. */
    public static ProblemException asInvalidInput(ProblemException refusal) {
        List<Problem> problems = in(refusal).stream()
                .map(each -> new Problem(
                        Problem.Code.INVALID_INPUT, each.message(), each.fix(), each.field(), each.recovery()))
                .toList();
        return new Several(problems.get(0), problems);
    }

    public void check(Runnable check) {
        run(check, problem -> problem);
    }

    /** Returns the step's result, or nothing if the step refuses. */
    public <T> Optional<T> attempt(Supplier<T> step) {
        List<T> result = new ArrayList<>();
        check(() -> result.add(step.get()));
        return result.stream().findFirst();
    }

    public void checkAt(String field, Runnable check) {
        run(check, problem -> problem.at(field));
    }

    /** The exception reads as the first refusal, and {@link #in} gives all of them. */
    public void throwIfAny() {
        if (!found.isEmpty()) {
            throw new Several(found.get(0), List.copyOf(found));
        }
    }

    private void run(Runnable check, UnaryOperator<Problem> place) {
        collect(check, place);
        // If a server is at fault, every further check would wait for it again.
        if (found.stream().anyMatch(problem -> problem.recovery() != Problem.Recovery.NEEDS_OPERATOR)) {
            throwIfAny();
        }
    }

    private void collect(Runnable check, UnaryOperator<Problem> place) {
        try {
            check.run();
        } catch (ProblemException refusal) {
            in(refusal).stream()
                    .map(place)
                    .filter(problem -> !found.contains(problem))
                    .forEach(found::add);
            if (found.size() >= MOST) {
                throwIfAny();
            }
        }
    }

    /** Stands for several problems, and reads as their summary. */
    public static class Several extends ProblemException {
        private final transient List<Problem> problems;

        protected Several(Problem summary, List<Problem> problems) {
            super(summary, null);
            this.problems = problems;
        }
    }
}
