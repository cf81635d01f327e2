package io.millrace.service.document.text;

import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.SettingType;
import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.problem.ProblemException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.util.NameTransformer;

/**
 * Reads and writes a map of settings by the types that the catalogue gives them. Which agent takes which is checked
 * later.
 */
public final class SettingsJson {

    private final Map<String, List<SettingType<?>>> types = new LinkedHashMap<>();

    public SettingsJson(Setting.Place place) {
        for (AgentKind kind : AgentKind.all()) {
            SettingsCheck.known(place, Set.of(kind))
                    .forEach(setting -> types.computeIfAbsent(setting.name(), name -> new ArrayList<>())
                            .add(setting.type()));
        }
    }

    public Set<String> names() {
        return types.keySet();
    }

    public SettingType<?> typeOf(String name) {
        return types.getOrDefault(name, List.of(SettingType.TEXT)).get(0);
    }

    /** Settings of one name differ at most in their choices, and this returns those of all. */
    public List<Enum<?>> choicesOf(String name) {
        List<Enum<?>> choices = new ArrayList<>();
        for (SettingType<?> type : types.getOrDefault(name, List.of())) {
            if (type instanceof SettingType.Choice<?> choice) {
                choices.addAll(choice.options());
            }
        }
        return choices;
    }

    /** Gives a value its one spelling, so that documents that mean the same have the same digest. */
    private String canonical(String name, String text) {
        if (typeOf(name) instanceof SettingType.WholeNumber number) {
            return String.valueOf(Scalars.number(text, number.min(), number.max()));
        }
        if (typeOf(name) instanceof SettingType.Flag) {
            return String.valueOf(Scalars.flag(text));
        }
        return choicesOf(name).isEmpty()
                ? text
                : Scalars.choice(text, choicesOf(name)).toString();
    }

    final class Reader extends ValueDeserializer<Map<String, String>> {

        /** The record whose own fields stand beside the settings, or {@code Map} if none do. */
        private final Class<?> owner;

        Reader(Class<?> owner) {
            this.owner = owner;
        }

        @Override
        public Map<String, String> deserialize(JsonParser input, DeserializationContext context) {
            if (!input.isExpectedStartObjectToken()) {
                throw MismatchedInputException.from(input, Map.class, "Settings are fields");
            }
            Map<String, String> texts = new TreeMap<>();
            context.readTree(input).forEachEntry((name, value) -> {
                if (!types.containsKey(name)) {
                    throw UnrecognizedPropertyException.from(input, owner, name, List.<Object>copyOf(names()));
                }
                try {
                    texts.put(name, canonical(name, Scalars.text(value)));
                } catch (ProblemException refusal) {
                    throw DatabindException.from(input, "Refused", refusal).prependPath(texts, name);
                }
            });
            return texts;
        }

        @Override
        public Map<String, String> getEmptyValue(DeserializationContext context) {
            return Map.of();
        }

        /**
         * Jackson unwraps only if it gets another instance, which it then gives all the fields that the owner lacks.
         */
        @Override
        public Reader unwrappingDeserializer(DeserializationContext context, NameTransformer names) {
            return new Reader(owner);
        }
    }

    final class Writer extends ValueSerializer<Map<String, String>> {

        private final boolean unwrapped;

        Writer(boolean unwrapped) {
            this.unwrapped = unwrapped;
        }

        @Override
        public void serialize(Map<String, String> settings, JsonGenerator output, SerializationContext context) {
            if (!unwrapped) {
                output.writeStartObject();
            }
            settings.forEach((name, text) -> {
                if (typeOf(name) instanceof SettingType.WholeNumber) {
                    output.writeNumberProperty(name, Long.parseLong(text));
                } else if (typeOf(name) instanceof SettingType.Flag) {
                    output.writeBooleanProperty(name, Boolean.parseBoolean(text));
                } else {
                    output.writeStringProperty(name, text);
                }
            });
            if (!unwrapped) {
                output.writeEndObject();
            }
        }

        @Override
        public boolean isEmpty(SerializationContext context, Map<String, String> settings) {
            return settings.isEmpty();
        }

        @Override
        public boolean isUnwrappingSerializer() {
            return unwrapped;
        }
    }
}
