package io.millrace.service.document.text;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Lists and maps. */
final class Containers {
    private Containers() {}

    /** One item may stand for a list of one. */
    record ListOf(Shape item) implements Shape {
        @Override
        public Object read(Spot spot) {
            int size = spot.node() instanceof Node.Items list ? list.items().size() : 1;
            return IntStream.range(0, size)
                    .mapToObj(index -> item.read(spot.at(index)))
                    .toList();
        }

        @Override
        public JsonNode write(Object value) {
            return JSON.arrayNode()
                    .addAll(((List<?>) value).stream().map(item::write).toList());
        }

        @Override
        public ObjectNode schema(ObjectNode definitions) {
            ObjectNode one = item.schema(definitions);
            return Shape.anyOf(Shape.ofType("array").set("items", one), one);
        }
    }

    /** Texts under names of the user's choice. */
    record Texts() implements Shape {
        @Override
        public Object read(Spot spot) {
            Map<String, String> texts = new LinkedHashMap<>();
            Shape.namesAt(spot).forEach(name -> texts.put(name, Scalars.textAt(spot.at(name))));
            return texts;
        }

        @Override
        public JsonNode write(Object value) {
            ObjectNode written = JSON.objectNode();
            ((Map<?, ?>) value).forEach((name, text) -> written.put(name.toString(), text.toString()));
            return written;
        }

        @Override
        public ObjectNode schema(ObjectNode definitions) {
            return Shape.ofType("object").set("additionalProperties", Scalars.TEXT.schema(definitions));
        }
    }
}
