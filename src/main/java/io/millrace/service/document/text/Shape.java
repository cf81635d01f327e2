package io.millrace.service.document.text;

import io.millrace.model.problem.Refusal;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** One type of value: how it is read, how it is written, and what the JSON Schema says of it. */
interface Shape {
    JsonNodeFactory JSON = JsonNodeFactory.instance;

    Object read(Spot spot);

    JsonNode write(Object value);

    /** @param definitions takes what several places share, by name */
    ObjectNode schema(ObjectNode definitions);

    /** Refers to a definition, which is made on first use and may refer to itself. */
    static ObjectNode defined(String name, ObjectNode definitions, Supplier<ObjectNode> definition) {
        if (!definitions.has(name)) {
            definitions.putObject(name).setAll(definition.get());
        }
        return JSON.objectNode().put("$ref", "#/$defs/" + name);
    }

    static ObjectNode anyOf(ObjectNode... choices) {
        ObjectNode schema = JSON.objectNode();
        schema.putArray("anyOf").addAll(List.of(choices));
        return schema;
    }

    static ObjectNode ofType(String type) {
        return JSON.objectNode().put("type", type);
    }

    /** The fields that are written there. */
    static Set<String> namesAt(Spot spot) {
        if (spot.node() instanceof Node.Fields fields) {
            return fields.fields().keySet();
        }
        throw spot.invalid(
                "Fields are expected here, not " + (spot.node() instanceof Node.Items ? "a list." : "a text."),
                "Write each as 'name: value', with a space after the colon.");
    }

    static void refuseUnknown(Spot spot, String name, Collection<String> known) {
        if (known.contains(name)) {
            return;
        }
        // In braces, a password that follows a comma, or a colon without its space, is read as a name without a value.
        if (spot.at(name).node().isBlank()
                && (!name.matches("[A-Za-z]+") || Refusal.nearest(name, known).isEmpty())) {
            throw spot.invalid(
                    "There is an unknown field without a value.",
                    "Remove it. Inside braces, put a space after each colon, and a text with a comma in quotes.");
        }
        throw spot.at(name).invalid("There is no such field.", Refusal.suggest(name, known));
    }
}
