package io.millrace.engine;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.stereotype.Component;
import org.springframework.util.unit.DataSize;

/**
 * The service's settings for the journals.
 *
 * @param maxSize the disk budget of all journals together
 * @param settleTime how long the source keeps changes that a target lacks, after the journal has them on disk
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

    /** Publishes the disk budget as a metric, so that an alert on full journals need not repeat the setting. */
    @Component
    record BudgetGauge(JournalProperties properties) implements MeterBinder {
        @Override
        public void bindTo(MeterRegistry registry) {
            Gauge.builder("millrace.journal.max.bytes", properties.maxSize()::toBytes)
                    .description("Disk budget of this replica's journals")
                    .register(registry);
        }
    }
}
