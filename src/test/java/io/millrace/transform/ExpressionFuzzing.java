package io.millrace.transform;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.DataType;

/** The fuzz target for expressions, which are compiled and then run on a row with a column of each type. */
public final class ExpressionFuzzing {
    private ExpressionFuzzing() {}

    /** A second line, if there is one, is the value of the text column and of the JSON column. */
    public static void expression(byte[] input) {
        String[] lines = new String(input, UTF_8).split("\n", 2);
        String value = lines.length == 2 ? lines[1] : "{\"a\": [1, 2.5, \"é\", null], \"b\": {\"c\": true}}";
        new SampleRow()
                .with("i", DataType.LONG, "9223372036854775807")
                .with("s", DataType.STRING, value)
                .with("j", DataType.MAP, value)
                .with("n", DataType.STRING, null)
                .with("b", DataType.BOOLEAN, "true")
                .with("m", DataType.BIG_DECIMAL, "-12.50")
                .with("f", DataType.DOUBLE, "NaN")
                .with("x", DataType.BYTE_ARRAY, "00ff")
                .with("a", DataType.ARRAY, "[1,null,3]")
                .with("d", DataType.LOCAL_DATE, "-4712-01-31")
                .with("c", DataType.LOCAL_TIME, "24:00:00")
                .with("l", DataType.LOCAL_DATE_TIME, "2024-02-29T23:59:59.999999")
                .with("t", DataType.OFFSET_DATE_TIME, "+294276-12-31T23:59:59Z")
                .evaluate(lines[0]);
    }
}
