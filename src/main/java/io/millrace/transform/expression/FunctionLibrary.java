package io.millrace.transform.expression;

import io.millrace.model.problem.Refusal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The registry of functions and arithmetic operators, which resolves a call to an {@link Overload}. {@code f(a, b)} and
 * {@code a.f(b)} are the same call.
 */
final class FunctionLibrary {
    /** The overloads by name. A call takes the first one that fits its arguments. */
    private final Map<String, List<Overload>> overloads = new HashMap<>();

    private final Set<String> unrepeatable = new HashSet<>();
    private final Map<String, String> withheld = new HashMap<>();

    void add(Overload overload) {
        overloads.computeIfAbsent(overload.name(), name -> new ArrayList<>()).add(overload);
    }

    <A> void add(String name, ValueType result, Parameter<A> a, Function<A, @Nullable Object> body) {
        add(new Overload(name, result, List.of(a), values -> body.apply(a.prepared(values[0]))));
    }

    <A, B> void add(
            String name, ValueType result, Parameter<A> a, Parameter<B> b, BiFunction<A, B, @Nullable Object> body) {
        add(new Overload(
                name, result, List.of(a, b), values -> body.apply(a.prepared(values[0]), b.prepared(values[1]))));
    }

    <A, B, C> void add(
            String name, ValueType result, Parameter<A> a, Parameter<B> b, Parameter<C> c, Ternary<A, B, C> body) {
        add(new Overload(
                name,
                result,
                List.of(a, b, c),
                values -> body.apply(a.prepared(values[0]), b.prepared(values[1]), c.prepared(values[2]))));
    }

    void markUnrepeatable(String name) {
        unrepeatable.add(name);
    }

    /** Registers a function that cannot be called until the operator sets it up, as {@code remedy} explains. */
    void withhold(String name, String remedy) {
        withheld.put(name, remedy);
    }

    boolean has(String name) {
        return overloads.containsKey(name) || withheld.containsKey(name) || Compiler.FORMS.contains(name);
    }

    boolean isRepeatable(String name) {
        return !unrepeatable.contains(name);
    }

    Term call(String name, List<Term> arguments) {
        List<Overload> fitting =
                fitting(name, arguments.stream().map(Term::type).toList());
        boolean dynamic =
                arguments.stream().anyMatch(argument -> argument.type().isDynamic());
        List<Candidate> candidates = fitting.stream()
                .limit(dynamic ? fitting.size() : 1)
                .map(overload -> new Candidate(overload, overload.prepareLiterals(arguments)))
                .toList();
        ValueType first = fitting.get(0).result();
        boolean oneResult =
                candidates.stream().allMatch(candidate -> candidate.overload().result() == first);
        Term[] operands = arguments.toArray(Term[]::new);
        Term call = Term.of(oneResult ? first : ValueType.DYN, scope -> {
            Object[] values = new Object[operands.length];
            for (int i = 0; i < values.length; i++) {
                Object value = operands[i].evaluate(scope);
                if (value == null) {
                    return null;
                }
                scope.spendOn(value);
                values[i] = value;
            }
            Candidate chosen = dynamic ? choose(name, candidates, values) : candidates.get(0);
            return chosen.overload().invoke(values, chosen.literals());
        });
        return isRepeatable(name) && arguments.stream().allMatch(Term::isConstant) ? call.folded() : call;
    }

    private List<Overload> fitting(String name, List<ValueType> types) {
        String remedy = withheld.get(name);
        if (remedy != null) {
            throw new CompileFailure(name + "() is not set up", remedy);
        }
        List<Overload> named = overloads.get(name);
        if (named == null) {
            throw new CompileFailure(
                    "there is no function " + Refusal.quote(name),
                    Refusal.nearest(
                                            name,
                                            Stream.concat(overloads.keySet().stream(), Compiler.FORMS.stream())
                                                    .sorted()
                                                    .toList())
                                    .map(near -> "Did you mean '" + near + "'? ")
                                    .orElse("")
                            + "docs/expressions.md lists the functions; plug-ins are loaded from MILLRACE_PLUGIN_DIR.");
        }
        List<Overload> fitting =
                named.stream().filter(overload -> overload.mayTake(types)).toList();
        if (fitting.isEmpty()) {
            throw new CompileFailure(
                    refusal(name, types.stream()),
                    "It takes " + named.stream().map(Overload::signature).collect(Collectors.joining(" or "))
                            + ". Convert with string(), int(), decimal() or timestamp().");
        }
        return fitting;
    }

    private static Candidate choose(String name, List<Candidate> candidates, Object[] values) {
        for (Candidate candidate : candidates) {
            if (candidate.overload().takes(values)) {
                return candidate;
            }
        }
        throw new EvaluationFailure(refusal(name, Arrays.stream(values).map(ValueType::ofValue)));
    }

    private static String refusal(String name, Stream<ValueType> types) {
        return Overload.shown(name) + " does not take "
                + types.map(ValueType::toString).collect(Collectors.joining(", ", "(", ")"));
    }

    private record Candidate(Overload overload, @Nullable Object[] literals) {}

    interface Ternary<A, B, C> {
        @Nullable
        Object apply(A a, B b, C c);
    }
}
