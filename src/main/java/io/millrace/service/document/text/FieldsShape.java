package io.millrace.service.document.text;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** A value with fields of fixed names. Another one may take those in among its own. */
abstract class FieldsShape implements Shape {
    private final String name;

    FieldsShape(String name) {
        this.name = name;
    }

    abstract List<String> names();

    /** Passes over fields that are not its own. */
    abstract Object readOwn(Spot spot);

    /** Adds its {@code properties} and what is {@code required}. */
    abstract void describe(ObjectNode schema, ObjectNode definitions);

    @Override
    public final Object read(Spot spot) {
        List<String> known = names();
        Shape.namesAt(spot).forEach(given -> Shape.refuseUnknown(spot, given, known));
        return readOwn(spot);
    }

    @Override
    public final ObjectNode schema(ObjectNode definitions) {
        return Shape.defined(name, definitions, () -> ownSchema(definitions));
    }

    final ObjectNode ownSchema(ObjectNode definitions) {
        ObjectNode schema = Shape.ofType("object").put("additionalProperties", false);
        describe(schema, definitions);
        return schema;
    }
}
