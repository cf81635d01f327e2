package io.millrace.model.pipeline;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The values that a {@link Setting} takes. */
public sealed interface SettingType<T> {
    SettingType<String> TEXT = new Text();
    SettingType<Boolean> FLAG = new Flag();

    static SettingType<Long> number(long min, long max) {
        return new WholeNumber(min, max);
    }

    static <E extends Enum<E>> SettingType<E> choice(Class<E> values) {
        return new Choice<>(List.of(values.getEnumConstants()));
    }

    /** Empty if the text is no value of this type. */
    Optional<T> parse(String text);

    /** Completes the sentence "It must be ...". */
    String expectation();

    record Text() implements SettingType<String> {
        @Override
        public Optional<String> parse(String text) {
            return Optional.of(text);
        }

        @Override
        public String expectation() {
            return "text";
        }
    }

    record Flag() implements SettingType<Boolean> {
        @Override
        public Optional<Boolean> parse(String text) {
            return Arrays.stream(new Boolean[] {true, false})
                    .filter(value -> value.toString().equalsIgnoreCase(text.strip()))
                    .findFirst();
        }

        @Override
        public String expectation() {
            return "true or false";
        }
    }

    record WholeNumber(long min, long max) implements SettingType<Long> {
        private static final Pattern DIGITS = Pattern.compile("[0-9]{1,18}");

        @Override
        public Optional<Long> parse(String text) {
            return Optional.of(text.strip())
                    .filter(DIGITS.asMatchPredicate())
                    .map(Long::valueOf)
                    .filter(value -> value >= min && value <= max);
        }

        @Override
        public String expectation() {
            return max == Long.MAX_VALUE ? "a whole number from " + min : "a whole number from " + min + " to " + max;
        }
    }

    record Choice<E extends Enum<E>>(List<E> options) implements SettingType<E> {
        @Override
        public Optional<E> parse(String text) {
            return options.stream()
                    .filter(option -> option.name().equalsIgnoreCase(text.strip()))
                    .findFirst();
        }

        @Override
        public String expectation() {
            return "one of " + options;
        }
    }
}
