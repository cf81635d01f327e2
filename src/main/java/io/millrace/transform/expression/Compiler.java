package io.millrace.transform.expression;

import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import io.millrace.model.change.RowShape.Field;
import io.millrace.model.problem.Refusal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Checks one expression's types and turns it into {@link Term}s. */
final class Compiler {
    /** The calls that are compiled here, and so are not the {@link FunctionLibrary}'s to define. */
    static final Set<String> FORMS =
            Set.of("has", "coalesce", "nullIf", "all", "exists", "exists_one", "map", "filter");

    static final String ROW = "row";
    private static final int MAX_DEPTH = 200;

    private final ParsedExpression parsed;
    private final List<Field> columns;
    private final FunctionLibrary library;
    private final Set<Field> inputs = new LinkedHashSet<>();
    private final List<String> variables = new ArrayList<>();
    private boolean repeatable = true;
    private int depth;

    Compiler(ParsedExpression parsed, List<Field> columns, FunctionLibrary library) {
        this.parsed = parsed;
        this.columns = columns;
        this.library = library;
    }

    Program program() {
        Term term = compile(parsed.tree().getExpr());
        return new Program(term, List.copyOf(inputs), repeatable);
    }

    private Term compile(CelExpr part) {
        try {
            if (++depth > MAX_DEPTH) {
                throw new CompileFailure("it is nested too deeply", "Simplify it.");
            }
            return switch (part.getKind()) {
                case CONSTANT -> parsed.literal(part);
                case IDENT -> variable(part.ident().name());
                case SELECT ->
                    member(
                            part.select().operand(),
                            Term.constant(ValueType.STRING, part.select().field()));
                case CALL -> call(part.call());
                case LIST -> ContainerTerms.list(compile(part.list().elements()));
                case MAP ->
                    ContainerTerms.map(compile(part.map().entries().stream()
                            .flatMap(entry -> Stream.of(entry.key(), entry.value()))
                            .toList()));
                default ->
                    throw new CompileFailure("there are no message types", "Write a map, such as {'id': row.id}.");
            };
        } catch (CompileFailure invalid) {
            throw parsed.invalid(part, invalid.reason, invalid.remedy);
        } catch (EvaluationFailure failure) {
            throw parsed.invalid(part, failure.reason(), "Correct the value. " + InvalidExpression.SEE_MANUAL);
        } finally {
            depth--;
        }
    }

    private List<Term> compile(List<CelExpr> parts) {
        return parts.stream().map(this::compile).toList();
    }

    private Term variable(String name) {
        int slot = variables.lastIndexOf(name);
        if (slot >= 0) {
            return Term.of(ValueType.DYN, scope -> scope.variables[slot]);
        }
        throw new CompileFailure(
                Refusal.quote(name) + (name.equals(ROW) ? " is not followed by a column" : " is not known"),
                "Write a column as row." + Refusal.nearest(name, columnNames()).orElse("name")
                        + ", and text in quotes.");
    }

    private Term member(CelExpr owner, Term key) {
        return isRow(owner) ? column(key) : ContainerTerms.member(compile(owner), key);
    }

    private boolean isRow(CelExpr part) {
        return part.getKind() == Kind.IDENT && part.ident().name().equals(ROW) && !variables.contains(ROW);
    }

    private Term column(Term key) {
        if (!key.isConstant() || !(key.evaluate(new Scope()) instanceof String name)) {
            throw new CompileFailure("a column's name must be a literal", "Write it as row[\"unit price\"].");
        }
        Field field = columns.stream()
                .filter(column -> column.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new CompileFailure(
                        "there is no column " + Refusal.quote(name), Refusal.suggest(name, columnNames())));
        inputs.add(field);
        ValueType type = ValueType.of(field.column().type());
        return Term.of(type, scope -> scope.read(field, type));
    }

    private List<String> columnNames() {
        return columns.stream().map(Field::name).toList();
    }

    private Term call(CelExpr.CelCall call) {
        String name = call.function();
        List<CelExpr> parts =
                Stream.concat(call.target().stream(), call.args().stream()).toList();
        return switch (name) {
            case "_[_]" -> member(parts.get(0), compile(parts.get(1)));
            case "has" -> has(parts);
            case "all", "exists", "exists_one", "map", "filter" -> loop(name, parts);
            default -> call(name, compile(parts));
        };
    }

    private Term call(String name, List<Term> arguments) {
        return switch (name) {
            case "_&&_" -> Logic.and(arguments.get(0), arguments.get(1));
            case "_||_" -> Logic.or(arguments.get(0), arguments.get(1));
            case "!_" -> Logic.not(arguments.get(0));
            case "_?_:_" -> Logic.choose(arguments.get(0), arguments.get(1), arguments.get(2));
            case "coalesce" -> Logic.coalesce(arguments);
            case "nullIf" -> Logic.nullIf(arguments);
            case "_==_" -> Comparisons.equal(arguments.get(0), arguments.get(1));
            case "_!=_" -> Logic.not(Comparisons.equal(arguments.get(0), arguments.get(1)));
            case "_<_" -> Comparisons.ordered(arguments, order -> order < 0);
            case "_<=_" -> Comparisons.ordered(arguments, order -> order <= 0);
            case "_>_" -> Comparisons.ordered(arguments, order -> order > 0);
            case "_>=_" -> Comparisons.ordered(arguments, order -> order >= 0);
            case "@in" -> Comparisons.in(arguments.get(0), arguments.get(1));
            default -> {
                repeatable &= library.isRepeatable(name);
                yield library.call(name, arguments);
            }
        };
    }

    private Term has(List<CelExpr> parts) {
        if (parts.size() != 1 || parts.get(0).getKind() != Kind.SELECT) {
            throw new CompileFailure("has() takes one field", "Write it as has(row.details.colour).");
        }
        CelExpr.CelSelect select = parts.get(0).select();
        return isRow(select.operand())
                ? Logic.not(Comparisons.isNull(compile(parts.get(0))))
                : ContainerTerms.has(compile(select.operand()), select.field());
    }

    private Term loop(String name, List<CelExpr> parts) {
        if (parts.size() != 3 || parts.get(1).getKind() != Kind.IDENT) {
            throw new CompileFailure(
                    name + "() takes a name and an expression", "Write it as row.tags." + name + "(tag, tag != '').");
        }
        int slot = variables.size();
        if (slot == Scope.MAX_VARIABLES) {
            throw new CompileFailure("its loops are nested too deeply", "Simplify it.");
        }
        Term elements = compile(parts.get(0));
        variables.add(parts.get(1).ident().name());
        Term body = compile(parts.get(2));
        variables.remove(slot);
        return new Macros(elements, slot, body).named(name);
    }
}
