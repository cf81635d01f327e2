package io.millrace.transform.expression;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Estimates how large a regular expression becomes once compiled. RE2/J unrolls counted repetitions without a limit, so
 * {@code ((a{999}){999}){999}} would fill the heap.
 */
final class RegexSize {
    private static final int MAX_SIZE = 20_000;
    private static final int MAX_DEPTH = 100;
    /** Matches a quoted section, an escape, a character class, a repetition count, or any other character. */
    private static final Pattern TOKEN = Pattern.compile(
            "\\\\Q.*?(?:\\\\E|$)|\\\\[xpP]\\{\\w*}|\\\\.|\\[\\^?]?(?:\\[:\\^?\\w+:]|\\\\.|[^]])*+]"
                    + "|\\{(?:[0-9]+,)?([0-9]{1,9}),?}|.",
            Pattern.DOTALL);

    private RegexSize() {}

    static boolean isTooLarge(String regex) {
        if (regex.length() > MAX_SIZE) {
            return true;
        }
        Deque<Long> groupStarts = new ArrayDeque<>();
        long size = 0;
        long last = 0;
        Matcher token = TOKEN.matcher(regex);
        while (token.find() && size <= MAX_SIZE && groupStarts.size() <= MAX_DEPTH) {
            if (token.group(1) != null) {
                long repeated = last * Math.max(1, Long.parseLong(token.group(1)));
                size += repeated - last;
                last = repeated;
            } else if (token.group().equals("(")) {
                groupStarts.push(size);
            } else if (token.group().equals(")") && !groupStarts.isEmpty()) {
                last = size - groupStarts.pop();
            } else {
                last = 1;
                size++;
            }
        }
        return size > MAX_SIZE || groupStarts.size() > MAX_DEPTH;
    }
}
