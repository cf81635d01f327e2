package io.millrace.transform.expression;

import static io.millrace.transform.expression.Parameter.ANY;
import static io.millrace.transform.expression.Parameter.BYTES;
import static io.millrace.transform.expression.Parameter.INT;
import static io.millrace.transform.expression.Parameter.REGEX;
import static io.millrace.transform.expression.Parameter.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** The built-in functions on text. Indexes count code points from 0, and an index beyond either end means that end. */
final class TextFunctions {
    private TextFunctions() {}

    static void addTo(FunctionLibrary library) {
        library.add("_+_", ValueType.STRING, STRING, STRING, String::concat);
        library.add("string", ValueType.STRING, BYTES, bytes -> new String(bytes, UTF_8));
        library.add("string", ValueType.STRING, ANY, TextForms::write);
        library.add("size", ValueType.INT, STRING, text -> (long) length(text));
        library.add("contains", ValueType.BOOL, STRING, STRING, String::contains);
        library.add("startsWith", ValueType.BOOL, STRING, STRING, (text, start) -> text.startsWith(start));
        library.add("endsWith", ValueType.BOOL, STRING, STRING, String::endsWith);
        library.add("indexOf", ValueType.INT, STRING, STRING, (text, part) -> codePointIndex(text, text.indexOf(part)));
        library.add(
                "lastIndexOf",
                ValueType.INT,
                STRING,
                STRING,
                (text, part) -> codePointIndex(text, text.lastIndexOf(part)));
        library.add("lower", ValueType.STRING, STRING, text -> text.toLowerCase(Locale.ROOT));
        library.add("upper", ValueType.STRING, STRING, text -> text.toUpperCase(Locale.ROOT));
        library.add("lowerAscii", ValueType.STRING, STRING, Ascii::toLowerCase);
        library.add("upperAscii", ValueType.STRING, STRING, Ascii::toUpperCase);
        library.add("trim", ValueType.STRING, STRING, String::strip);
        library.add("substring", ValueType.STRING, STRING, INT, (text, from) -> substring(text, from, Long.MAX_VALUE));
        library.add("substring", ValueType.STRING, STRING, INT, INT, TextFunctions::substring);
        library.add("left", ValueType.STRING, STRING, INT, (text, count) -> substring(text, 0, count));
        library.add(
                "right",
                ValueType.STRING,
                STRING,
                INT,
                (text, count) -> substring(text, length(text) - Math.max(0, count), Long.MAX_VALUE));
        library.add(
                "padLeft",
                ValueType.STRING,
                STRING,
                INT,
                STRING,
                (text, width, fill) -> padding(text, width, fill) + text);
        library.add(
                "padRight",
                ValueType.STRING,
                STRING,
                INT,
                STRING,
                (text, width, fill) -> text + padding(text, width, fill));
        library.add("replace", ValueType.STRING, STRING, STRING, STRING, TextFunctions::replace);
        library.add("split", ValueType.LIST, STRING, STRING, TextFunctions::split);
        library.add(
                "matches",
                ValueType.BOOL,
                STRING,
                REGEX,
                (text, regex) -> regex.matcher(text).find());
        library.add("regexExtract", ValueType.STRING, STRING, REGEX, TextFunctions::extract);
        library.add("regexReplace", ValueType.STRING, STRING, REGEX, STRING, TextFunctions::replaceMatches);

        library.add("bytes", ValueType.BYTES, STRING, text -> text.getBytes(UTF_8));
        library.add("size", ValueType.INT, BYTES, bytes -> (long) bytes.length);
        library.add("hex", ValueType.STRING, BYTES, TextForms::write);
        library.add("base64", ValueType.STRING, BYTES, Base64.getEncoder()::encodeToString);
        library.add(new Overload(
                "uuid", ValueType.STRING, List.of(), none -> UUID.randomUUID().toString()));
        library.markUnrepeatable("uuid");
    }

    static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    static String substring(String text, long from, long to) {
        int length = length(text);
        int start = (int) Math.max(0, Math.min(from, length));
        int end = (int) Math.max(start, Math.min(to, length));
        return text.substring(text.offsetByCodePoints(0, start), text.offsetByCodePoints(0, end));
    }

    private static long codePointIndex(String text, int index) {
        return index < 0 ? -1 : text.codePointCount(0, index);
    }

    private static String padding(String text, long width, String fill) {
        Scope.checkGrowth(text.length(), width);
        if (width <= length(text) || fill.isEmpty()) {
            return "";
        }
        int missing = (int) width - length(text);
        return substring(fill.repeat(missing / length(fill) + 1), 0, missing);
    }

    private static String replace(String text, String part, String replacement) {
        Scope.checkGrowth(text.length(), (long) StringUtils.countOccurrencesOf(text, part) * replacement.length());
        return StringUtils.replace(text, part, replacement);
    }

    /** An empty separator splits the text into characters. */
    private static List<String> split(String text, String separator) {
        if ((separator.isEmpty() ? text.length() : StringUtils.countOccurrencesOf(text, separator))
                >= ContainerTerms.MAX_ELEMENTS) {
            throw new EvaluationFailure("the text has too many parts");
        }
        return separator.isEmpty()
                ? text.codePoints().mapToObj(Character::toString).toList()
                : List.of(text.split(java.util.regex.Pattern.quote(separator), -1));
    }

    /** Returns the first group of the match if the pattern has one, or else the whole match. */
    private static @Nullable String extract(String text, Pattern regex) {
        Matcher match = regex.matcher(text);
        return match.find() ? match.group(Math.min(1, match.groupCount())) : null;
    }

    private static String replaceMatches(String text, Pattern regex, String replacement) {
        Matcher match = regex.matcher(text);
        StringBuilder result = new StringBuilder();
        long groups = StringUtils.countOccurrencesOf(replacement, "$");
        try {
            while (match.find()) {
                Scope.checkGrowth(text.length(), result.length() + groups * (match.end() - match.start()));
                match.appendReplacement(result, replacement);
            }
        } catch (IndexOutOfBoundsException missing) {
            throw new EvaluationFailure("the replacement names a group that the regular expression lacks");
        }
        return match.appendTail(result).toString();
    }
}
