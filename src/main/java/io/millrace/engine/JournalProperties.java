package io.millrace.engine;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * @param maxSize the disk budget of all journals together
 * @param settleTime how long changes stay at the source after the journal has them on disk, for a target that lacks them
 */
@ConfigurationProperties("millrace.journal")
record JournalProperties(
        @DefaultValue("10GB") DataSize maxSize,
        @DefaultValue("60s") Duration settleTime) {

    JournalProperties {
        if (maxSize.toMegabytes() < 1) {
            throw new IllegalArgumentException("MILLRACE_JOURNAL_MAX_SIZE must be at least 1MB, with its unit: 10GB.");
        }
    }
}
