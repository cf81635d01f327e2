package io.millrace.engine;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.springframework.stereotype.Component;

/** Lets an alert tell how full the journals are without repeating the setting. */
@Component
record JournalBudgetGauge(JournalProperties properties) implements MeterBinder {
    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("millrace.journal.max.bytes", properties.maxSize()::toBytes)
                .description("Disk budget of this replica's journals")
                .register(registry);
    }
}
