package io.millrace.ui.setup;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.EntityStatus;
import io.millrace.model.status.RouteStatus;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.StatusService;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The wizard's last screen: how the first copies are getting on, and rows as they are read back from Redis. */
@Controller
@RequestMapping(WizardFrame.WIZARD + "/live")
class LiveScreen {
    private static final int MOST_LISTED = 8;

    private final WizardFrames frames;
    private final StatusService statuses;
    private final SampleRows samples;

    LiveScreen(WizardFrames frames, StatusService statuses, SampleRows samples) {
        this.frames = frames;
        this.statuses = statuses;
        this.samples = samples;
    }

    /** @param sample the entity to show first; null until one has something in Redis */
    record Progress(
            List<Line> lines,
            int total,
            long done,
            boolean failing,
            @Nullable String sample) {}

    record Line(
            String id,
            String name,
            String tone,
            String state,
            long rows,
            boolean done,
            @Nullable Problem problem) {
        static Line of(EntityStatus status) {
            Entity entity = status.entity();
            RouteStatus route = status.worst();
            Problem problem = route.trouble() == null ? null : route.trouble().problem();
            long rows = route.copy().rowsCopied();
            return switch (route.state()) {
                case ACTIVE ->
                    problem == null
                            ? new Line(entity.id(), entity.name(), "ok", "Live", rows, true, null)
                            : new Line(entity.id(), entity.name(), "warn", "Warning", rows, true, problem);
                case SNAPSHOT -> new Line(entity.id(), entity.name(), "info", "Copying", rows, false, problem);
                case ERROR -> new Line(entity.id(), entity.name(), "bad", "Error", rows, false, problem);
                case HOLD ->
                    new Line(
                            entity.id(),
                            entity.name(),
                            "neutral",
                            entity.snapshotOnly() ? "Copied once" : "On hold",
                            rows,
                            entity.snapshotOnly(),
                            problem);
            };
        }
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping
    ModelAndView live(@PathVariable String pipelineId) {
        return show(pipelineId, "live");
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping("/progress")
    ModelAndView progress(@PathVariable String pipelineId) {
        return show(pipelineId, "live-progress");
    }

    /**
     * @param entity empty for the first that has rows in Redis
     * @param shown the entity of which the page shows those rows
     */
    @RequiresPermission(Permission.READ_ROWS)
    @GetMapping("/sample")
    ModelAndView sample(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String entity,
            @RequestParam(defaultValue = "") String shown,
            @RequestParam(name = "row", defaultValue = "") List<String> rows) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.LIVE);
        String chosen = entity.isEmpty() ? progressOf(frame.existing()).sample() : entity;
        return frame.show(
                "live-sample",
                chosen == null
                        ? SampleRows.Sample.NOT_YET
                        : samples.of(
                                frame.existing(),
                                EntityService.find(frame.existing(), chosen),
                                chosen.equals(shown) ? rows : List.of()));
    }

    private ModelAndView show(String pipelineId, String template) {
        WizardFrame frame = frames.of(pipelineId, WizardFrame.Step.LIVE);
        return frame.show(template, progressOf(frame.existing()));
    }

    private Progress progressOf(Pipeline pipeline) {
        List<Line> lines = statuses.status(pipeline).entities().stream()
                .filter(status -> !WizardFrame.isUnstarted(status.entity()))
                .map(Line::of)
                .toList();
        long done = lines.stream().filter(Line::done).count();
        // While a copy has sent fewer, its first rows may still be on their way.
        Optional<Line> withRows = lines.stream()
                .filter(line -> line.rows() > (line.done() ? 0 : 10_000))
                .findFirst();
        return new Progress(
                lines.stream()
                        .sorted(Comparator.comparing(line -> line.problem() == null))
                        .limit(MOST_LISTED)
                        .toList(),
                lines.size(),
                done,
                lines.stream().anyMatch(line -> line.tone().equals("bad")),
                withRows.or(() -> lines.stream()
                                .filter(line -> done == lines.size())
                                .findFirst())
                        .map(Line::id)
                        .orElse(null));
    }
}
