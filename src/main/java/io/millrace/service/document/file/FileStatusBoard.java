package io.millrace.service.document.file;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.Notifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.stereotype.Component;

/** Publishes the files' states: to the API and the UI, in the health check, as a metric, and in notifications. */
@Component("pipelineFilesHealthIndicator")
public final class FileStatusBoard implements HealthIndicator {
    private final Notifier notifier;
    private final MultiGauge errors;
    /** For each file, the problem that users were last notified of. */
    private final Map<String, Problem> reported = new HashMap<>();

    private volatile List<FileStatus> statuses = List.of();

    FileStatusBoard(Notifier notifier, MeterRegistry registry) {
        this.notifier = notifier;
        errors = MultiGauge.builder("millrace.pipeline.file.error")
                .description("1 while a pipeline's file cannot be applied, or is gone")
                .register(registry);
    }

    public List<FileStatus> all() {
        return statuses;
    }

    @Override
    public Health health() {
        List<FileStatus> all = statuses;
        List<FileStatus> failing =
                all.stream().filter(FileStatus::needsAttention).toList();
        return (failing.isEmpty() ? Health.up() : Health.down().withDetail("errors", failing))
                .withDetail("files", all.size())
                .build();
    }

    /** Only the watch's thread calls this. */
    void show(List<FileStatus> next) {
        if (next.equals(statuses)) {
            return;
        }
        for (FileStatus status : next) {
            Problem past = status.state() == FileStatus.State.APPLIED ? reported.remove(status.file()) : null;
            if (past != null) {
                tell(Notifier.Level.INFO, status, "Recovered from: " + past.message());
            }
        }
        reported.keySet().retainAll(next.stream().map(FileStatus::file).collect(Collectors.toSet()));
        for (FileStatus status : next) {
            Problem problem = status.problem();
            if (status.state() == FileStatus.State.FAILED
                    && problem != null
                    && isNew(reported.put(status.file(), problem), problem)) {
                tell(Notifier.Level.ERROR, status, problem.toString());
            }
        }
        errors.register(
                next.stream()
                        .map(status -> MultiGauge.Row.of(
                                Tags.of("file", status.file(), "pipeline", status.name()),
                                status.needsAttention() ? 1 : 0))
                        .toList(),
                true);
        statuses = next;
    }

    private void tell(Notifier.Level level, FileStatus status, String message) {
        notifier.send(
                level, Notifier.Subject.ofPipeline(status.pipelineId()), "File " + status.file() + ": " + message);
    }

    /**
     * Only the kind of a server's failure counts, since an unreachable server may fail with other words at each try.
     */
    private static boolean isNew(@Nullable Problem before, Problem now) {
        return before == null
                || before.code() != now.code()
                || (now.code() == Problem.Code.INVALID_INPUT && !before.equals(now));
    }
}
