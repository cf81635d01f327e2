package io.millrace.service.document.text;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.InputFields;
import io.millrace.service.spec.Refusals;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Has Jackson bind a document to a record, and finds all of its mistakes. Jackson stops at the first, so that one is
 * noted with its line and taken out of the tree, and Jackson is asked again.
 */
public final class DocumentBinder {

    /** Top-level fields that mean nothing: an editor's pointer to the schema, and places for anchors. */
    public static final String IGNORED = "^(\\$schema|x-.*)$";

    /** Lists that mean "all" if they are left out. With nothing after the colon they are empty, and thus refused. */
    private static final Set<String> ALL_IF_ABSENT = Set.of("columns", "allowedOperations");

    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final Location root;
    private final ObjectNode tree;
    private final Map<String, Mistake> mistakesByPath = new LinkedHashMap<>();

    /** How many items have been taken out of each list. Each stood before any mistake that is found later. */
    private final IdentityHashMap<JsonNode, Integer> removedItems = new IdentityHashMap<>();

    private DocumentBinder(Location root) {
        this.root = root;
        if (!(toTree(root.node()) instanceof ObjectNode fields)) {
            throw root.locate(fieldsExpected(root));
        }
        tree = fields.remove(fields.propertyNames().stream()
                .filter(name -> name.matches(IGNORED))
                .toList());
    }

    public static <T extends Record> T bind(Location root, Class<T> type) {
        DocumentBinder binder = new DocumentBinder(root);
        // A required field whose value is wrong takes two attempts.
        for (int attempt = 0; attempt < 2 * Refusals.MOST && binder.mistakesByPath.size() < Refusals.MOST; attempt++) {
            try {
                T value = DocumentMapper.MAPPER.treeToValue(binder.tree, type);
                if (binder.mistakesByPath.isEmpty()) {
                    return value;
                }
                break;
            } catch (JacksonException failure) {
                binder.noteAndRemove(failure);
            }
        }
        throw Location.located(binder.mistakesByPath.values().stream()
                .map(mistake -> mistake.location().locate(mistake.problem()).problem())
                .toList());
    }

    private static JsonNode toTree(YamlNode node) {
        if (node instanceof YamlNode.Items list) {
            return NODES.arrayNode()
                    .addAll(list.items().stream().map(DocumentBinder::toTree).toList());
        }
        if (node instanceof YamlNode.Fields fields) {
            ObjectNode object = NODES.objectNode();
            fields.fields()
                    .forEach((name, field) -> object.set(
                            name,
                            field.value().isBlank() && ALL_IF_ABSENT.contains(name)
                                    ? NODES.arrayNode()
                                    : toTree(field.value())));
            return object;
        }
        return node.isNull() ? NODES.nullNode() : NODES.stringNode(((YamlNode.Text) node).value());
    }

    /** Follows the failure's path through the document and the tree, as far as the value at fault. */
    private void noteAndRemove(JacksonException failure) {
        Location parent = root;
        Location location = root;
        JsonNode node = tree;
        Runnable remove = () -> {
            throw failure;
        };
        for (JacksonException.Reference step : failure.getPath()) {
            parent = location;
            String name = step.getPropertyName();
            if (name != null && node instanceof ObjectNode object) {
                location = location.at(name);
                node = object.path(name);
                remove = isMissing(failure)
                        ? () -> object.set(name, placeholder(((InvalidNullException) failure).getTargetType()))
                        : () -> object.remove(name);
            } else if (node instanceof ArrayNode array) {
                location = location.at(step.getIndex() + removedItems.getOrDefault(array, 0));
                node = array.path(step.getIndex());
                remove = () -> {
                    array.remove(step.getIndex());
                    removedItems.merge(array, 1, Integer::sum);
                };
            } else if (name == null) {
                // One item stands for the list.
                location = location.at(0);
            }
        }
        remove.run();
        Mistake mistake = explain(failure, parent, location);
        mistakesByPath.putIfAbsent(mistake.location().path(), mistake);
    }

    /** Jackson's own messages stay out, since they quote the input, which may be a password. */
    private static Mistake explain(JacksonException failure, Location parent, Location location) {
        if (failure.getCause() instanceof ProblemException refusal) {
            return new Mistake(location, refusal.problem());
        }
        if (failure instanceof UnrecognizedPropertyException unknown) {
            return explainUnknown(unknown, parent, location);
        }
        if (failure instanceof InvalidNullException absent) {
            return isMissing(absent)
                    ? new Mistake(
                            location, "It is missing.", "Give '" + last(absent).getPropertyName() + "' a value.")
                    : new Mistake(location, Scalars.noValue().problem());
        }
        if (failure instanceof MismatchedInputException) {
            return new Mistake(location, fieldsExpected(location));
        }
        throw failure;
    }

    private static Mistake explainUnknown(UnrecognizedPropertyException unknown, Location parent, Location location) {
        String name = unknown.getPropertyName();
        Set<String> known = new LinkedHashSet<>(InputFields.namesOf(unknown.getReferringClass()));
        Stream.ofNullable(unknown.getKnownPropertyIds())
                .flatMap(Collection::stream)
                .forEach(id -> known.add(id.toString()));
        if (ValueOrReference.REFERENCES.contains(name) && known.contains("connectionString")) {
            return new Mistake(
                    location,
                    "A reference needs the field that it is for.",
                    "Write connectionString: {env: NAME} or connectionString: {file: PATH}.");
        }
        // In braces, a password that follows a comma, or a colon without its space, is read as a name without a value.
        if (location.node().isBlank()
                && (!name.matches("[A-Za-z]+") || Refusal.nearest(name, known).isEmpty())) {
            return new Mistake(
                    parent,
                    "There is an unknown field without a value.",
                    "Remove it. Inside braces, put a space after each colon, and a text with a comma in quotes.");
        }
        return new Mistake(location, "There is no such field.", Refusal.suggest(name, known));
    }

    /** Whether a required field has no value, as opposed to an item of a list or a map. */
    private static boolean isMissing(JacksonException failure) {
        return failure instanceof InvalidNullException
                && !(last(failure).from() instanceof Map || last(failure).getPropertyName() == null);
    }

    private static JacksonException.Reference last(JacksonException failure) {
        return failure.getPath().get(failure.getPath().size() - 1);
    }

    /** Stands in for a required field, so that binding gets past it. */
    private static JsonNode placeholder(Class<?> type) {
        if (type.isEnum()) {
            return NODES.stringNode(type.getEnumConstants()[0].toString());
        }
        return type == String.class ? NODES.stringNode("") : NODES.arrayNode();
    }

    private static Problem fieldsExpected(Location location) {
        return new Problem(
                Problem.Code.INVALID_INPUT,
                "Fields are expected here, not " + (location.node() instanceof YamlNode.Items ? "a list." : "a text."),
                "Write each as 'name: value', with a space after the colon.");
    }

    private record Mistake(Location location, Problem problem) {
        Mistake(Location location, String message, String remedy) {
            this(location, new Problem(Problem.Code.INVALID_INPUT, message, remedy));
        }
    }
}
