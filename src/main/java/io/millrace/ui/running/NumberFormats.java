package io.millrace.ui.running;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** Formats counts, sizes and durations for the pages. */
final class NumberFormats {
    private static final List<String> BYTE_UNITS = List.of("B", "KB", "MB", "GB", "TB");

    private NumberFormats() {}

    static String count(long count) {
        return String.format(Locale.ENGLISH, "%,d", count);
    }

    static String entities(long count) {
        return count(count) + (count == 1 ? " entity" : " entities");
    }

    static String bytes(long bytes) {
        double size = (double) bytes;
        int unit = 0;
        for (; size >= 1024 && unit < BYTE_UNITS.size() - 1; unit++) {
            size /= 1024;
        }
        return String.format(
                Locale.ENGLISH, unit > 0 && size < 100 ? "%.1f %s" : "%.0f %s", size, BYTE_UNITS.get(unit));
    }

    static String duration(long millis) {
        Duration time = Duration.ofMillis(millis);
        if (time.toSeconds() == 0) {
            return millis + " ms";
        }
        if (time.toMinutes() == 0) {
            return time.toSeconds() + " s";
        }
        return time.toHours() == 0
                ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
                : time.toHours() + " h " + time.toMinutesPart() + " min";
    }
}
