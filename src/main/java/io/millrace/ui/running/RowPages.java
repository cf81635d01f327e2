package io.millrace.ui.running;

import io.millrace.model.change.Column;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.PipelineService;
import io.millrace.service.inspect.RowLookupService;
import io.millrace.service.inspect.StreamTailService;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.ServletRequestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The two pages that show row data: the look-up of one row, and the tail of a stream. */
@Controller
@RequestMapping("/ui/pipelines/{pipelineId}")
class RowPages {
    private static final int TAIL_ENTRIES = 30;

    private final PipelineService pipelines;
    private final RowLookupService lookups;
    private final StreamTailService tails;

    RowPages(PipelineService pipelines, RowLookupService lookups, StreamTailService tails) {
        this.pipelines = pipelines;
        this.lookups = lookups;
        this.tails = tails;
    }

    /** Reads the key from the request by hand, because Spring's binding would split a value at its commas. */
    @RequiresPermission(Permission.READ_ROWS)
    @GetMapping("/lookup")
    ModelAndView lookUp(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String entity,
            HttpServletRequest request) {
        Pipeline pipeline = pipelines.get(pipelineId);
        List<Entity> keyed =
                entities(pipeline, each -> !RowLookupService.keyOf(each).isEmpty());
        if (keyed.isEmpty()) {
            return nothing(pipeline, "lookup");
        }
        Entity chosen = entity.isEmpty() ? keyed.get(0) : EntityService.find(pipeline, entity);
        List<String> key = List.of(ServletRequestUtils.getStringParameters(request, "key"));
        List<Column> columns = RowLookupService.keyOf(chosen);
        LookupView found = null;
        Problem problem = null;
        try {
            found = key.isEmpty() ? null : LookupView.of(lookups.lookUp(pipelineId, chosen.id(), key));
        } catch (ProblemException refusal) {
            problem = refusal.problem();
        }
        return new ModelAndView(
                "running/lookup",
                "view",
                new Lookup(
                        pipeline,
                        keyed.stream()
                                .map(each -> new Choice(each.id(), each.name(), each.equals(chosen)))
                                .toList(),
                        chosen.id(),
                        chosen.table().toString(),
                        IntStream.range(0, columns.size())
                                .mapToObj(i -> new KeyField(
                                        columns.get(i).name(),
                                        columns.get(i).sourceType(),
                                        i < key.size() ? key.get(i) : ""))
                                .toList(),
                        found,
                        problem));
    }

    @RequiresPermission(Permission.READ_ROWS)
    @GetMapping("/tail")
    ModelAndView tail(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String entity,
            @RequestParam(defaultValue = "") String target) {
        Pipeline pipeline = pipelines.get(pipelineId);
        List<Entity> streaming = entities(
                pipeline, each -> !StreamTailService.streamsOf(pipeline, each).isEmpty());
        if (streaming.isEmpty()) {
            return nothing(pipeline, "tail");
        }
        Entity chosen = entity.isEmpty() ? streaming.get(0) : EntityService.find(pipeline, entity);
        Route stream = StreamTailService.streamOf(pipeline, chosen, target);
        Settings settings = stream.settings().over(pipeline.agent(stream.targetId()));
        StreamTailService.Tail tail = new StreamTailService.Tail("", List.of());
        Problem problem = null;
        try {
            tail = tails.newest(pipelineId, chosen.id(), target, "", TAIL_ENTRIES);
        } catch (ProblemException refusal) {
            problem = refusal.problem();
        }
        return new ModelAndView(
                "running/tail",
                "view",
                new Tail(
                        pipeline,
                        streaming.stream()
                                .map(each -> new Choice(each.id(), each.name(), each.equals(chosen)))
                                .toList(),
                        chosen.id(),
                        StreamTailService.streamsOf(pipeline, chosen).stream()
                                .map(route -> new Choice(
                                        route.targetId(),
                                        pipeline.agent(route.targetId()).label(),
                                        route.targetId().equals(target)))
                                .toList(),
                        tail.streamKey(),
                        tail.entries().stream()
                                .map(entry -> TailEntry.of(entry, settings))
                                .toList(),
                        problem));
    }

    private static List<Entity> entities(Pipeline pipeline, Predicate<Entity> fits) {
        return pipeline.entities().stream()
                .filter(fits)
                .sorted(Comparator.comparing(Entity::name, String.CASE_INSENSITIVE_ORDER))
                .toList();
    }

    private static ModelAndView nothing(Pipeline pipeline, String tab) {
        return new ModelAndView("running/no-rows", Map.of("pipeline", pipeline, "tab", tab));
    }

    public record Choice(String id, String label, boolean chosen) {}

    public record KeyField(String column, String type, String value) {}

    public record Lookup(
            Pipeline pipeline,
            List<Choice> entities,
            String entityId,
            String table,
            List<KeyField> key,
            @Nullable LookupView found,
            @Nullable Problem problem) {}

    public record Tail(
            Pipeline pipeline,
            List<Choice> entities,
            String entityId,
            List<Choice> targets,
            String streamKey,
            List<TailEntry> entries,
            @Nullable Problem problem) {}
}
