package io.millrace.service.orchestration;

import io.millrace.model.problem.Refusal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.springframework.scheduling.support.CronExpression;

/**
 * The times that a cron expression names in a time zone. Spring's {@link CronExpression} matches the fields; this class
 * adds crontab's five-field syntax and the handling of daylight saving time.
 */
public final class CronTimes {

    private static final int MAX_LENGTH = 200;
    private static final int DAY_OF_MONTH = 3;
    private static final int DAY_OF_WEEK = 5;
    private static final String FORM = "Give five fields (minute, hour, day of the month, month, day of the week), such"
            + " as '30 2 * * MON-FRI'; or six, with seconds first; or @hourly, @daily, @weekly, @monthly or @yearly.";

    private final String cron;
    private final ZoneId zone;
    private final List<CronExpression> alternatives;
    private final boolean everyHour;

    private CronTimes(String cron, ZoneId zone, List<CronExpression> alternatives) {
        this.cron = cron;
        this.zone = zone;
        this.alternatives = alternatives;
        LocalDateTime day =
                nextLocal(LocalDateTime.of(2000, 1, 1, 0, 0)).toLocalDate().atStartOfDay();
        this.everyHour = Stream.iterate(day, hour -> hour.plusHours(1))
                .limit(24)
                .allMatch(hour -> nextLocal(hour.minusNanos(1)).isBefore(hour.plusHours(1)));
    }

    /** @param timeZone empty for UTC */
    public static CronTimes parse(String cron, String timeZone) {
        if (cron.length() > MAX_LENGTH) {
            throw Refusal.invalid("'cron' is longer than " + MAX_LENGTH + " characters.", FORM);
        }
        // An expression that was pasted from a crontab or a web page may have tabs, no-break spaces and quotes.
        String text = cron.replaceAll("[\\s\\p{Z}\\uFEFF\\u200B]+", " ")
                .strip()
                .replaceFirst("^[\"'“‘] ?(.*?) ?[\"'”’]$", "$1");
        if (text.isEmpty()) {
            throw Refusal.invalid("'cron' is missing.", FORM);
        }
        List<String> fields = List.of(text.split(" "));
        if (!text.startsWith("@") && fields.size() != 5 && fields.size() != 6) {
            throw Refusal.invalid(
                    "'cron' has " + fields.size() + (fields.size() == 1 ? " field: " : " fields: ")
                            + Refusal.quote(text) + ".",
                    FORM);
        }
        try {
            List<String> expressions = fields.size() == 5 ? asCrontab(fields) : List.of(text);
            return new CronTimes(
                    text,
                    zone(timeZone.strip()),
                    expressions.stream().map(CronExpression::parse).toList());
        } catch (IllegalArgumentException | DateTimeException unreadable) {
            String reason = String.valueOf(unreadable.getMessage()).replaceFirst(" in cron expression .*", "");
            throw Refusal.invalid(
                    "'cron' cannot be " + Refusal.quote(text) + (text.startsWith("@") ? "" : ": " + reason) + ".",
                    FORM);
        }
    }

    public String cron() {
        return cron;
    }

    public ZoneId zone() {
        return zone;
    }

    /** Returns the first matching time after the given one. */
    public Instant next(Instant after) {
        return everyHour ? nextByElapsedTime(after) : nextByWallClock(after);
    }

    public List<Instant> upcoming(Instant after, int count) {
        return Stream.iterate(next(after), this::next).limit(count).toList();
    }

    /** Returns the last matching time up to {@code now}, given that {@code due} is one such time. */
    Instant latest(Instant due, Instant now) {
        // The search looks back in doubling steps, because a month of downtime may hold millions of matching times.
        Instant latest = due;
        for (Duration back = Duration.ofSeconds(1); now.minus(back).isAfter(due); back = back.multipliedBy(2)) {
            Instant found = next(now.minus(back));
            if (!found.isAfter(now)) {
                latest = found;
                break;
            }
        }
        for (Instant later = next(latest); !later.isAfter(now); later = next(later)) {
            latest = later;
        }
        return latest;
    }

    /**
     * Fires each time of day once: a skipped time when the clocks jump forward, and a repeated time when it first
     * occurs.
     */
    private Instant nextByWallClock(Instant after) {
        LocalDateTime local = LocalDateTime.ofInstant(after, zone);
        while (true) {
            local = nextLocal(local);
            ZoneOffsetTransition change = zone.getRules().getTransition(local);
            Instant time = change != null && change.isGap()
                    ? change.getInstant()
                    : local.atZone(zone).toInstant();
            if (time.isAfter(after)) {
                return time;
            }
        }
    }

    /** Keeps the rhythm of an expression that matches in every hour, also through an hour that the clocks repeat. */
    private Instant nextByElapsedTime(Instant after) {
        Instant from = after;
        while (true) {
            ZoneOffset offset = zone.getRules().getOffset(from.plusNanos(1));
            Instant time = nextLocal(LocalDateTime.ofInstant(from, offset)).toInstant(offset);
            ZoneOffsetTransition change = zone.getRules().nextTransition(from.plusNanos(1));
            if (change == null || time.isBefore(change.getInstant())) {
                return time;
            }
            from = change.getInstant().minusNanos(1);
        }
    }

    private LocalDateTime nextLocal(LocalDateTime after) {
        return alternatives.stream()
                .map(expression -> expression.next(after))
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElseThrow(() -> Refusal.invalid(
                        "'cron' names a day that never comes: " + Refusal.quote(cron) + ".",
                        "Check the day of the month against the month."));
    }

    /**
     * Translates five fields for Spring. A crontab starts its week on Sunday and, given both a day and a weekday,
     * matches either; Spring does neither.
     */
    private static List<String> asCrontab(List<String> five) {
        List<String> fields = new ArrayList<>(five);
        fields.add(0, "0");
        boolean eitherDay = Stream.of(DAY_OF_MONTH, DAY_OF_WEEK)
                .noneMatch(day -> fields.get(day).matches("[*?].*"));
        fields.set(DAY_OF_WEEK, fields.get(DAY_OF_WEEK).replace("*/", "0-6/"));
        return eitherDay
                ? List.of(withAny(fields, DAY_OF_MONTH), withAny(fields, DAY_OF_WEEK))
                : List.of(String.join(" ", fields));
    }

    private static String withAny(List<String> fields, int index) {
        List<String> changed = new ArrayList<>(fields);
        changed.set(index, "*");
        return String.join(" ", changed);
    }

    static ZoneId zone(String name) {
        if (name.isEmpty() || name.equalsIgnoreCase("UTC")) {
            return ZoneId.of("UTC");
        }
        try {
            return ZoneId.of(name);
        } catch (DateTimeException unknown) {
            TreeSet<String> known = new TreeSet<>(ZoneId.getAvailableZoneIds());
            String typed = name.replace(' ', '_');
            Optional<String> same =
                    known.stream().filter(typed::equalsIgnoreCase).findFirst();
            return same.map(ZoneId::of)
                    .orElseThrow(() -> Refusal.invalid(
                            "There is no time zone " + Refusal.quote(name) + ".",
                            known.stream()
                                            .filter(zone -> zone.substring(zone.lastIndexOf('/') + 1)
                                                    .equalsIgnoreCase(typed))
                                            .findFirst()
                                            .or(() -> Refusal.nearest(typed, known))
                                            .map(near -> "Did you mean '" + near + "'? ")
                                            .orElse("")
                                    + "Give a region such as Europe/Rome, or UTC."));
        }
    }
}
