package io.millrace.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Wording;
import io.millrace.security.Caller;
import io.millrace.service.spec.EntitySpec;
import io.millrace.service.spec.InputFields;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyNamingStrategy;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.BeanDeserializerBuilder;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.exc.InvalidNullException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.introspect.AnnotatedParameter;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/**
 * JSON as the API speaks it. In a request, a text, list or map that is absent or null arrives empty. In an answer, null
 * fields are left out, and a {@link Secret} is never written. Row data in a message is written only for a caller who may read rows.
 */
public final class ApiJson {
    private static final int DEEPEST = 64;

    private ApiJson() {}

    public static JsonMapper mapper(Wording wording) {
        JsonFactory factory = JsonFactory.builder()
                .streamReadConstraints(
                        StreamReadConstraints.builder().maxNestingDepth(DEEPEST).build())
                .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                .build();
        JsonSetter.Value emptyForNull = JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY);
        return JsonMapper.builder(factory)
                .withConfigOverride(String.class, type -> type.setNullHandling(emptyForNull))
                .withConfigOverride(Map.class, type -> type.setNullHandling(emptyForNull))
                .withConfigOverride(List.class, type -> type.setNullHandling(emptyForNull.withContentNulls(Nulls.FAIL)))
                .changeDefaultPropertyInclusion(inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
                .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES, DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .enable(
                        DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_ENUMS)
                .enable(EnumFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
                .propertyNamingStrategy(new UnnamedOthers())
                .addModule(ProblemJson.module(wording))
                .addModule(new SimpleModule()
                        .setDeserializerModifier(new UnknownFields())
                        .addSerializer(Secret.class, new SecretWriter())
                        .addSerializer(String.class, new TextWriter())
                        .addDeserializer(Secret.class, new SecretReader()))
                .build();
    }

    /** Says where a body is wrong. Jackson's own messages stay out, since they quote the input. */
    public static Problem explain(JacksonException failure) {
        if (failure.getCause() instanceof ProblemException refusal) {
            return refusal.problem();
        }
        if (failure instanceof StreamConstraintsException) {
            return invalid(
                    "The body is nested more than " + DEEPEST + " deep, or has too long a name or number.",
                    "Send a flatter or smaller one.");
        }
        if (failure instanceof UnrecognizedPropertyException unknown) {
            String name = unknown.getPropertyName();
            String path = path(failure);
            String owner = path.substring(0, Math.max(0, path.length() - name.length() - 1));
            return InputFields.unknown(name, "'" + owner + "'", InputFields.namesOf(unknown.getReferringClass()))
                    .problem();
        }
        String field = failure.getPath().isEmpty() ? "The body" : "'" + path(failure) + "'";
        if (failure instanceof InvalidNullException) {
            return invalid(field + " is null.", "Leave it out, or give it a value.");
        }
        if (failure instanceof InputCoercionException) {
            return invalid(field + " is out of range.", "Give a smaller number.");
        }
        if (failure instanceof MismatchedInputException mismatch && mismatch.getTargetType() != null) {
            return invalid(
                    field + " has the wrong type or value.", "It must be " + describe(mismatch.getTargetType()) + ".");
        }
        TokenStreamLocation at = failure.getLocation();
        return invalid(
                "The body is not valid JSON"
                        + (at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr())
                        + (failure.getPath().isEmpty() ? "." : ", in " + field + "."),
                "Send one JSON object in UTF-8, with double quotes, no comments, no comma before a closing bracket"
                        + " and no field twice. With curl, put the JSON in a file and use --data-binary @file.");
    }

    private static String path(JacksonException failure) {
        StringBuilder path = new StringBuilder();
        for (JacksonException.Reference step : failure.getPath()) {
            if (step.getPropertyName() == null) {
                path.append('[').append(step.getIndex()).append(']');
            } else {
                path.append(path.isEmpty() ? "" : ".").append(step.getPropertyName());
            }
        }
        return path.toString();
    }

    /** Completes "It must be ...". */
    static String describe(Class<?> type) {
        if (type.isEnum()) {
            return "one of " + List.of(type.getEnumConstants());
        }
        if (type == String.class || type == Secret.class) {
            return "text in double quotes";
        }
        if (type == boolean.class || type == Boolean.class) {
            return "true or false";
        }
        if (type.isPrimitive() || Number.class.isAssignableFrom(type)) {
            return "a whole number";
        }
        return Collection.class.isAssignableFrom(type) ? "an array: [...]" : "one object: {...}";
    }

    private static Problem invalid(String message, String remedy) {
        return new Problem(Problem.Code.INVALID_INPUT, message, remedy);
    }

    /** Core Hub's clients send fields that mean nothing here, so only the records of an entity's spec refuse them. */
    private static final class UnknownFields extends ValueDeserializerModifier {
        @Override
        public BeanDeserializerBuilder updateBuilder(
                DeserializationConfig config, BeanDescription.Supplier bean, BeanDeserializerBuilder builder) {
            builder.setIgnoreUnknownProperties(!bean.getBeanClass().getPackage().equals(EntitySpec.class.getPackage()));
            return builder;
        }
    }

    /**
     * Takes the JSON name from the map that gathers undeclared fields. Jackson would otherwise drop a field of
     * that name instead of gathering it.
     */
    private static final class UnnamedOthers extends PropertyNamingStrategy {
        @Override
        public String nameForConstructorParameter(MapperConfig<?> config, AnnotatedParameter parameter, String name) {
            return name.equals(InputFields.OTHERS) && parameter.getRawType() == Map.class ? "\0" : name;
        }
    }

    private static final class TextWriter extends ValueSerializer<String> {
        @Override
        public void serialize(String text, JsonGenerator output, SerializationContext context) {
            output.writeString(Caller.readable(text));
        }

        @Override
        public boolean isEmpty(SerializationContext context, String text) {
            return text.isEmpty();
        }
    }

    private static final class SecretWriter extends ValueSerializer<Secret> {
        @Override
        public void serialize(Secret secret, JsonGenerator output, SerializationContext context) {
            output.writeString(secret.isEmpty() ? "" : Secret.HIDDEN);
        }
    }

    private static final class SecretReader extends ValueDeserializer<Secret> {
        @Override
        public Secret deserialize(JsonParser input, DeserializationContext context) {
            return input.hasToken(JsonToken.VALUE_STRING) || input.hasToken(JsonToken.VALUE_NUMBER_INT)
                    ? new Secret(input.getString())
                    : (Secret) context.handleUnexpectedToken(Secret.class, input);
        }

        @Override
        public Secret getNullValue(DeserializationContext context) {
            return Secret.NONE;
        }
    }
}
