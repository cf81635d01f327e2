package io.millrace.service.document.text;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingType;
import io.millrace.service.AgentService;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The catalogue's settings for one place, as a map of texts. Which agent takes which is checked later. */
final class SettingsShape extends FieldsShape {
    private final Map<String, Shape> shapes = new LinkedHashMap<>();

    SettingsShape(Setting.Place place) {
        super(place.name().toLowerCase(Locale.ROOT) + "Settings");
        Arrays.stream(AgentKind.values())
                .flatMap(kind -> AgentService.catalogue(kind, place).stream())
                .collect(Collectors.groupingBy(Setting::name, LinkedHashMap::new, Collectors.toList()))
                .forEach((name, settings) -> shapes.put(name, shapeOf(settings)));
    }

    /** Settings of one name differ at most in their choices. */
    private static Shape shapeOf(List<Setting<?>> settings) {
        List<Enum<?>> choices = new ArrayList<>();
        for (Setting<?> setting : settings) {
            if (setting.type() instanceof SettingType.Choice<?> choice) {
                choices.addAll(choice.options());
            }
        }
        SettingType<?> type = settings.get(0).type();
        if (type instanceof SettingType.WholeNumber number) {
            return new Scalars.WholeNumber(number.min(), number.max());
        }
        if (type instanceof SettingType.Flag) {
            return Scalars.FLAG;
        }
        return choices.isEmpty() ? Scalars.TEXT : Scalars.Choice.of(choices);
    }

    @Override
    List<String> names() {
        return List.copyOf(shapes.keySet());
    }

    @Override
    Object readOwn(Spot spot) {
        Map<String, String> texts = new TreeMap<>();
        for (String name : Shape.namesAt(spot)) {
            Shape shape = shapes.get(name);
            if (shape != null) {
                texts.put(name, shape.read(spot.at(name)).toString());
            }
        }
        return texts;
    }

    @Override
    public JsonNode write(Object value) {
        ObjectNode written = JSON.objectNode();
        ((Map<?, ?>) value)
                .forEach((name, text) -> written.set(
                        name.toString(),
                        shapes.getOrDefault(name.toString(), Scalars.TEXT).write(text)));
        return written;
    }

    @Override
    void describe(ObjectNode schema, ObjectNode definitions) {
        shapes.forEach((name, shape) -> schema.withObjectProperty("properties").set(name, shape.schema(definitions)));
    }
}
