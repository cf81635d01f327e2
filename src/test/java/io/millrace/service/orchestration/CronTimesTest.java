package io.millrace.service.orchestration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.model.problem.ProblemException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronTimesTest {

    /** Rome's clocks jump from 02:00 to 03:00 on 29 March 2026, and fall from 03:00 to 02:00 on 25 October. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a skipped time comes at the jump | 30 2 * * *    | Europe/Rome | 2026-03-28T12:00Z | 2026-03-29T03:00+02:00 2026-03-30T02:30+02:00
            several skipped times come once  | 0,30 2,3 * * * | Europe/Rome | 2026-03-28T12:00Z | 2026-03-29T03:00+02:00 2026-03-29T03:30+02:00
            a repeated time comes once       | 30 2 * * *    | Europe/Rome | 2026-10-24T12:00Z | 2026-10-25T02:30+02:00 2026-10-26T02:30+01:00
            nor again from inside the repeat | 30 2 * * *    | Europe/Rome | 2026-10-25T02:10+01:00 | 2026-10-26T02:30+01:00
            hourly goes through the repeat   | */30 * * * *  | Europe/Rome | 2026-10-25T02:10+02:00 | 2026-10-25T02:30+02:00 2026-10-25T02:00+01:00 2026-10-25T02:30+01:00 2026-10-25T03:00+01:00
            hourly goes through the jump     | 15 * * * *    | Europe/Rome | 2026-03-29T01:00+01:00 | 2026-03-29T01:15+01:00 2026-03-29T03:15+02:00
            hourly on days past a change     | 0 * 1 11 *    | Europe/Rome | 2026-06-01T00:00Z | 2026-11-01T00:00+01:00
            a skipped midnight               | @daily        | America/Santiago | 2026-09-05T12:00Z | 2026-09-06T01:00-03:00 2026-09-07T00:00-03:00
            either kind of day               | 0 0 13 * fri  | UTC         | 2026-01-08T00:00Z | 2026-01-09T00:00Z 2026-01-13T00:00Z 2026-01-16T00:00Z
            both kinds with six fields       | 0 0 0 13 * FRI | utc        | 2026-01-08T00:00Z | 2026-02-13T00:00Z
            Sunday is 0                      | 0 0 * * 0     | UTC         | 2026-01-01T00:00Z | 2026-01-04T00:00Z
            and 7                            | 0 0 * * 5-7   | UTC         | 2026-01-02T01:00Z | 2026-01-03T00:00Z 2026-01-04T00:00Z 2026-01-09T00:00Z
            steps begin on Sunday            | 0 0 * * */2   | UTC         | 2026-01-03T01:00Z | 2026-01-04T00:00Z 2026-01-06T00:00Z
            a range from Sunday              | 0 0 * * sun-mon | UTC       | 2026-01-01T00:00Z | 2026-01-04T00:00Z 2026-01-05T00:00Z 2026-01-11T00:00Z
            the first Sunday                 | 0 4 * * SUN#1 | UTC         | 2026-01-05T00:00Z | 2026-02-01T04:00Z 2026-03-01T04:00Z
            a leap day                       | 0 0 29 feb *  | +05:30      | 2026-01-01T00:00Z | 2028-02-29T00:00+05:30
            the last day                     | 00 09 L * *   | america/new york | 2026-02-01T00:00Z | 2026-02-28T09:00-05:00
            """)
    void names(String rule, String cron, String zone, String after, String times) {
        Instant[] expected =
                Arrays.stream(times.split(" ", -1)).map(CronTimesTest::at).toArray(Instant[]::new);

        assertThat(CronTimes.parse(cron, zone).upcoming(at(after), expected.length))
                .containsExactly(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {" 30  2\t* * *\r\n", "30\u00a02\u00a0* * *", "\"30 2 * * *\"", "\ufeff“30 2 * * *”"})
    void readsWhatIsPasted(String typed) {
        assertThat(CronTimes.parse(typed, "").cron()).isEqualTo("30 2 * * *");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ""                  | UTC          | 'cron' is missing
            * * * *             | UTC          | has 4 fields
            61 * * * *          | UTC          | 61
            */0 * * * *         | UTC          | cannot be
            0 3 * * * backup.sh | UTC          | cannot be
            @reboot             | UTC          | @hourly
            0 0 30 2 *          | UTC          | never comes
            0 0 * * *           | Europe/Roma  | Did you mean 'Europe/Rome'
            0 0 * * *           | Rome         | Did you mean 'Europe/Rome'
            0 0 * * *           | PST          | no time zone
            """, quoteCharacter = '"')
    void refusesWithTheCause(String cron, String zone, String words) {
        assertThatThrownBy(() -> CronTimes.parse(cron, zone))
                .isInstanceOf(ProblemException.class)
                .hasMessageContaining(words);
    }

    @Test
    void theLatestMissedTimeIsFoundAfterAnyAbsence() {
        Instant due = at("2020-01-01T03:00Z");
        Instant now = at("2026-05-05T02:59:59.5Z");

        assertThat(CronTimes.parse("0 3 * * *", "").latest(due, now)).isEqualTo(at("2026-05-04T03:00Z"));
        assertThat(CronTimes.parse("* * * * * *", "").latest(due, now)).isEqualTo(at("2026-05-05T02:59:59Z"));
        assertThat(CronTimes.parse("0 3 * * *", "").latest(due, due.plusSeconds(600)))
                .isEqualTo(due);
    }

    private static Instant at(String text) {
        return OffsetDateTime.parse(text).toInstant();
    }
}
