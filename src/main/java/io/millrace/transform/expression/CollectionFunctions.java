package io.millrace.transform.expression;

import static io.millrace.transform.expression.Parameter.ANY;
import static io.millrace.transform.expression.Parameter.LIST;
import static io.millrace.transform.expression.Parameter.MAP;
import static io.millrace.transform.expression.Parameter.STRING;

import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The built-in functions on lists, maps and JSON. */
final class CollectionFunctions {
    private CollectionFunctions() {}

    static void addTo(FunctionLibrary library) {
        library.add("size", ValueType.INT, LIST, list -> (long) list.size());
        library.add("size", ValueType.INT, MAP, map -> (long) map.size());
        library.add(
                "_+_",
                ValueType.LIST,
                LIST,
                LIST,
                (one, other) -> Stream.concat(one.stream(), other.stream()).toList());
        library.add("join", ValueType.STRING, LIST, list -> join(list, ""));
        library.add("join", ValueType.STRING, LIST, STRING, CollectionFunctions::join);
        library.add("parseJson", ValueType.JSON, STRING, text -> JsonValues.read(text));
        library.add("json", ValueType.JSON, ANY, value -> value);
        library.add("dyn", ValueType.DYN, ANY, value -> value);
    }

    /** Skips NULL elements, as SQL's {@code concat_ws} does. */
    private static String join(List<?> list, String separator) {
        Scope.checkGrowth(list.size(), (long) list.size() * separator.length());
        return list.stream().filter(Objects::nonNull).map(TextForms::write).collect(Collectors.joining(separator));
    }
}
