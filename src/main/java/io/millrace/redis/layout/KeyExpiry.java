package io.millrace.redis.layout;

import io.millrace.model.change.Row;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.redis.format.ParsedOutput;
import io.millrace.redis.format.Structure;
import io.millrace.redis.format.Template;
import java.util.List;

/**
 * The time to live of a key after it is written.
 *
 * @param cell the cell that holds each row's own time; negative if all rows have the constant
 */
record KeyExpiry(long constant, int cell) {

    /** Times are capped at a hundred years, because Redis refuses one that overflows. */
    private static final long LONGEST = 3_153_600_000L;

    /**
     * Takes the time from the first output of the key that sets one. Otherwise the entity's setting applies, except to
     * a key that rows may share.
     */
    static KeyExpiry of(List<ParsedOutput> ofOneKey, Settings settings) {
        for (ParsedOutput parsed : ofOneKey) {
            String text = parsed.output().ttlSeconds();
            if (text != null) {
                Template template = Template.parse(text);
                return template.isConstant()
                        ? new KeyExpiry(Long.parseLong(text), -1)
                        : new KeyExpiry(
                                0, template.fields(parsed.shape()).get(0).cell());
            }
        }
        boolean mayBeShared = ofOneKey.stream()
                .allMatch(parsed -> parsed.structure() == Structure.LIST
                        || (parsed.structure().isMember() && !parsed.isRow()));
        return new KeyExpiry(mayBeShared ? 0 : settings.get(Setting.TTL_SECONDS), -1);
    }

    boolean differsByRow() {
        return cell >= 0;
    }

    /**
     * Returns 0 for no expiry, and a negative number if the row has no such output, because its time is NULL or over.
     */
    long seconds(Row row) {
        if (cell < 0) {
            return constant;
        }
        if (!row.hasValue(cell) || row.data()[row.start(cell)] == '-') {
            return -1;
        }
        long seconds = 0;
        for (int at = row.start(cell); at < row.start(cell) + row.length(cell); at++) {
            seconds = Math.min(LONGEST, 10 * seconds + row.data()[at] - '0');
        }
        // A row whose time has run down to zero has expired, and must not be kept for ever.
        return seconds == 0 ? -1 : seconds;
    }
}
