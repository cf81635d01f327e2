package io.millrace.service.spec;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** The fields that a user may write in a record of a request or a document. */
public final class InputFields {

    /** The name of the component that gathers a request's undeclared fields. */
    public static final String OTHERS = "others";

    private InputFields() {}

    public static List<String> namesOf(Class<?> record) {
        return Stream.ofNullable(record.getRecordComponents())
                .flatMap(Arrays::stream)
                .flatMap(component -> component.getAccessor().isAnnotationPresent(JsonUnwrapped.class)
                        ? namesOf(component.getType()).stream()
                        : Stream.of(component.getName()))
                .filter(name -> !name.equals(OTHERS))
                .distinct()
                .toList();
    }

    /** @param where what has the fields, as the start of a sentence */
    public static void refuseUnknown(Collection<String> others, String where, Collection<String> known) {
        for (String name : others) {
            throw unknown(name, where, known);
        }
    }

    public static ProblemException unknown(String name, String where, Collection<String> known) {
        return Refusal.invalid(where + " has no field " + Refusal.quote(name) + ".", Refusal.suggest(name, known));
    }
}
