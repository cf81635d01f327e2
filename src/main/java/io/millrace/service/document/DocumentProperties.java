package io.millrace.service.document;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * @param files files and folders
 * @param prune whether a pipeline whose file is gone is deleted
 * @param poll how often the files are read; the other pauses are multiples of it
 */
@ConfigurationProperties("millrace.pipeline")
public record DocumentProperties(
        @DefaultValue List<String> files,
        @DefaultValue("false") boolean prune,

        @DefaultValue("2s") @DurationUnit(ChronoUnit.SECONDS)
        Duration poll) {

    public DocumentProperties {
        if (poll.toMillis() < 100) {
            throw new IllegalArgumentException("MILLRACE_PIPELINE_POLL must be at least 100ms.");
        }
    }
}
