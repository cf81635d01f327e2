package io.millrace.service.document.text;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.swagger.v3.oas.annotations.media.Schema;
import java.lang.reflect.Constructor;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A record, by its components. One that is left out is null if it may be, and otherwise empty or false; and what is so
 * is not written.
 */
final class RecordShape extends FieldsShape {
    private static final Map<Class<?>, Object> EMPTY =
            Map.of(String.class, "", boolean.class, false, List.class, List.of(), Map.class, Map.of());

    private final Constructor<?> constructor;
    private final List<Member> members = new ArrayList<>();

    private RecordShape(Class<?> type) {
        super(StringUtils.uncapitalize(type.getSimpleName().replaceAll("^Wire|Entry$", "")));
        constructor = Arrays.stream(type.getDeclaredConstructors())
                .filter(each -> each.getParameterCount() == type.getRecordComponents().length)
                .findFirst()
                .orElseThrow();
    }

    static RecordShape of(Class<? extends Record> type) {
        return of(type, new HashMap<>());
    }

    /** @param known the records so far, since one may contain its like */
    private static RecordShape of(Class<?> type, Map<Class<?>, RecordShape> known) {
        RecordShape shape = known.get(type);
        if (shape == null) {
            shape = new RecordShape(type);
            known.put(type, shape);
            for (RecordComponent component : type.getRecordComponents()) {
                shape.members.add(Member.of(component, known));
            }
        }
        return shape;
    }

    private static Shape shapeOf(Type type, Map<Class<?>, RecordShape> known) {
        if (type instanceof ParameterizedType generic) {
            return generic.getRawType() == List.class
                    ? new Containers.ListOf(shapeOf(generic.getActualTypeArguments()[0], known))
                    : new Containers.Texts();
        }
        Class<?> plain = (Class<?>) type;
        if (plain.isEnum()) {
            return Scalars.Choice.of(List.of((Enum<?>[]) plain.getEnumConstants()));
        }
        if (plain == boolean.class || plain == Boolean.class) {
            return Scalars.FLAG;
        }
        if (plain == Long.class) {
            return new Scalars.WholeNumber(0, Long.MAX_VALUE);
        }
        return plain.isRecord() ? of(plain, known) : Scalars.TEXT;
    }

    @Override
    List<String> names() {
        return shown().flatMap(member -> member.inline() ? member.fields().names().stream() : Stream.of(member.name()))
                .toList();
    }

    @Override
    Object readOwn(Spot spot) {
        Object[] arguments = members.stream().map(member -> member.read(spot)).toArray();
        return BeanUtils.instantiateClass(constructor, arguments);
    }

    @Override
    public JsonNode write(Object value) {
        ObjectNode written = JSON.objectNode();
        shown().forEach(member -> member.write(value, written));
        return written;
    }

    @Override
    void describe(ObjectNode schema, ObjectNode definitions) {
        shown().forEach(member -> member.describe(schema, definitions));
    }

    private Stream<Member> shown() {
        return members.stream().filter(member -> !member.hidden());
    }

    /** @param inline its fields stand among those of the record */
    private record Member(
            RecordComponent component,
            Shape shape,
            String description,
            boolean required,
            boolean hidden,
            boolean inline,
            boolean nullable) {

        static Member of(RecordComponent component, Map<Class<?>, RecordShape> known) {
            ReflectionUtils.makeAccessible(component.getAccessor());
            Optional<Schema> notes = Optional.ofNullable(component.getAccessor().getAnnotation(Schema.class));
            SettingsAt settings = component.getAnnotation(SettingsAt.class);
            Shape shape;
            if (settings != null) {
                shape = new SettingsShape(settings.value());
            } else if (component.getType() == Given.class) {
                shape = new GivenShape(
                        notes.filter(note -> note.type().equals("integer")).isPresent());
            } else {
                shape = shapeOf(component.getGenericType(), known);
            }
            boolean nullable = component.getAnnotatedType().isAnnotationPresent(Nullable.class);
            return new Member(
                    component,
                    shape,
                    notes.map(Schema::description).orElse(""),
                    notes.filter(note -> note.requiredMode() == Schema.RequiredMode.REQUIRED)
                                    .isPresent()
                            || (!nullable && component.getType().isEnum()),
                    notes.filter(Schema::hidden).isPresent(),
                    component.getAccessor().isAnnotationPresent(JsonUnwrapped.class),
                    nullable);
        }

        String name() {
            return component.getName();
        }

        FieldsShape fields() {
            return (FieldsShape) shape;
        }

        @Nullable
        Object read(Spot record) {
            if (inline) {
                return fields().readOwn(record);
            }
            Spot spot = record.at(name());
            boolean written = !hidden && Shape.namesAt(record).contains(name());
            // A password may be the word null, so there it must not pass for none.
            if (written && (!spot.node().isNull() || shape instanceof GivenShape)) {
                return shape.read(spot);
            }
            if (required) {
                throw spot.invalid("It is missing.", "Give '" + name() + "' a value.");
            }
            // 'columns:' with nothing below it must not pass for all columns.
            boolean emptyList = written && spot.node().isBlank() && component.getType() == List.class;
            return (nullable && !emptyList) ? null : empty();
        }

        void write(Object record, ObjectNode into) {
            Object value = ReflectionUtils.invokeMethod(component.getAccessor(), record);
            if (value == null) {
                return;
            }
            if (inline) {
                into.setAll((ObjectNode) shape.write(value));
            } else if (required || !value.equals(empty()) || (nullable && !(value instanceof List))) {
                into.set(name(), shape.write(value));
            }
        }

        void describe(ObjectNode schema, ObjectNode definitions) {
            if (inline) {
                fields().describe(schema, definitions);
                return;
            }
            ObjectNode property = schema.withObjectProperty("properties").putObject(name());
            if (!description.isEmpty()) {
                property.put("description", description);
            }
            property.setAll(shape.schema(definitions));
            if (required) {
                schema.withArrayProperty("required").add(name());
            }
        }

        private @Nullable Object empty() {
            return EMPTY.get(component.getType());
        }
    }
}
