package io.millrace.service.document.text;

import io.millrace.model.pipeline.Secret;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A text, or one of {@code {env: ...}}, {@code {file: ...}} and {@code {encrypted: ...}}. No refusal quotes it. */
record GivenShape(boolean numeric) implements Shape {
    private static final List<String> REFERENCES = List.of("env", "file", "encrypted");

    @Override
    public Object read(Spot spot) {
        if (!(spot.node() instanceof Node.Fields)) {
            return Given.literal(Scalars.textAt(spot));
        }
        Set<String> names = Shape.namesAt(spot);
        if (names.size() != 1 || !REFERENCES.containsAll(names)) {
            throw spot.invalid(
                    "This is neither a text nor a reference.",
                    "Write {env: NAME} or {file: PATH}. Put a text in quotes if it begins with {.");
        }
        String name = names.iterator().next();
        return new Given(
                Given.Origin.valueOf(name.toUpperCase(Locale.ROOT)), new Secret(Scalars.textAt(spot.at(name))));
    }

    @Override
    public JsonNode write(Object value) {
        Given given = (Given) value;
        String text = given.text().reveal();
        if (given.origin() != Given.Origin.LITERAL) {
            return JSON.objectNode().put(given.origin().name().toLowerCase(Locale.ROOT), text);
        }
        return (numeric && text.matches("[0-9]{1,9}")) ? JSON.numberNode(Long.parseLong(text)) : JSON.stringNode(text);
    }

    @Override
    public ObjectNode schema(ObjectNode definitions) {
        ObjectNode text = Scalars.TEXT.schema(definitions);
        return Shape.defined("textOrReference", definitions, () -> {
            ObjectNode reference = Shape.ofType("object")
                    .put("minProperties", 1)
                    .put("maxProperties", 1)
                    .put("additionalProperties", false);
            REFERENCES.forEach(
                    name -> reference.withObjectProperty("properties").set(name, text));
            return Shape.anyOf(text, reference);
        });
    }
}
