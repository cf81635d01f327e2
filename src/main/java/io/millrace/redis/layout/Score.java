package io.millrace.redis.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.Row;
import io.millrace.redis.format.ArgumentWriter;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Template;
import io.millrace.util.Bytes;
import java.util.Objects;

/** Writes a sorted set's score. NULL and NaN cannot be ordered, so a row with such a score has no member. */
final class Score implements ArgumentWriter {

    /** A longer decimal may lie outside the range of a double, and Redis would refuse it. */
    private static final int SAFE_DIGITS = 300;

    private final byte[] constant;
    private final int cell;

    Score(ParsedOutput parsed) {
        Template template =
                Template.parse(Objects.requireNonNullElse(parsed.output().score(), "1"));
        constant = template.head().getBytes(UTF_8);
        cell = template.isConstant()
                ? -1
                : template.fields(parsed.shape()).get(0).cell();
    }

    @Override
    public boolean applies(Row row) {
        return cell < 0 || (row.hasValue(cell) && row.data()[row.start(cell)] != 'N');
    }

    @Override
    public void append(Row row, Bytes out) {
        if (cell < 0) {
            out.append(constant);
        } else if (row.length(cell) > SAFE_DIGITS) {
            out.append(Double.toString(Double.parseDouble(row.text(cell))));
        } else {
            out.append(row.data(), row.start(cell), row.length(cell));
        }
    }
}
