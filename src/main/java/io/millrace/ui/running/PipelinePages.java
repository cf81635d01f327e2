package io.millrace.ui.running;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.EntityService;
import io.millrace.service.NotificationService;
import io.millrace.service.PipelineService;
import io.millrace.service.StatusService;
import io.millrace.service.document.file.FileStatusBoard;
import io.millrace.service.inspect.RowLookupService;
import io.millrace.service.inspect.StreamTailService;
import io.millrace.ui.Flash;
import io.millrace.ui.Htmx;
import io.millrace.ui.running.PipelineStates.PipelineState;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** Shows the list of pipelines, one pipeline, and one entity. Each page refreshes itself by requesting its own URL. */
@Controller
@RequestMapping("/ui")
class PipelinePages {
    private static final int LATEST_NOTIFICATIONS = 5;

    private final PipelineService pipelines;
    private final PipelineStates states;
    private final NotificationService notifications;
    private final StatusService statuses;
    private final FileStatusBoard files;

    PipelinePages(
            PipelineService pipelines,
            PipelineStates states,
            NotificationService notifications,
            StatusService statuses,
            FileStatusBoard files) {
        this.files = files;
        this.statuses = statuses;
        this.pipelines = pipelines;
        this.states = states;
        this.notifications = notifications;
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping({"", "/"})
    ModelAndView list(HttpServletRequest request, @AuthenticationPrincipal Caller caller) {
        List<Group> groups = pipelines.all().stream()
                .sorted(Comparator.comparing(Pipeline::name, String.CASE_INSENSITIVE_ORDER))
                .map(pipeline -> PipelineSummary.of(states.of(pipeline)))
                .collect(groupingBy(PipelineSummary::health, TreeMap::new, toList()))
                .entrySet()
                .stream()
                .map(group -> new Group(group.getKey(), group.getValue()))
                .toList();
        boolean untouched = groups.isEmpty() && files.all().isEmpty();
        return untouched && !Htmx.sent(request) && caller.may(Permission.MANAGE)
                ? new ModelAndView("redirect:/ui/setup")
                : new ModelAndView("running/pipelines", "groups", groups);
    }

    /**
     * @param ticked entities that stay listed even if they no longer match, because a command without ticks reaches all
     */
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/pipelines/{pipelineId}")
    ModelAndView overview(
            @PathVariable String pipelineId,
            EntityFilter filter,
            @RequestParam(defaultValue = "1") int page,
            @RequestParam(name = "entity", defaultValue = "") Set<String> ticked) {
        Pipeline pipeline = pipelines.get(pipelineId);
        PipelineState state = states.of(pipeline);
        List<EntityState> matching = filter.apply(state.entities());
        Paging paging = Paging.of(page, matching.size());
        Set<String> listed = new HashSet<>(ticked);
        paging.cut(matching).forEach(each -> listed.add(each.entity().id()));
        return new ModelAndView(
                "running/pipeline",
                "view",
                new Overview(
                        PipelineSummary.of(state),
                        statuses.isStoreShared(),
                        state.status().owner(),
                        filter,
                        List.of(Health.values()),
                        NumberFormats.entities(matching.size()) + (filter.narrows() ? " found" : ""),
                        paging,
                        state.entities().stream()
                                .filter(each -> listed.contains(each.entity().id()))
                                .sorted(EntityFilter.BY_NAME)
                                .map(EntityRow::of)
                                .toList(),
                        latestNotifications(pipeline, "")));
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping("/pipelines/{pipelineId}/entities/{entityId}")
    ModelAndView entity(@PathVariable String pipelineId, @PathVariable String entityId) {
        Pipeline pipeline = pipelines.get(pipelineId);
        Entity entity = EntityService.find(pipeline, entityId);
        PipelineState state = states.of(pipeline);
        EntityState entityState = state.entities().stream()
                .filter(each -> each.entity().id().equals(entity.id()))
                .findFirst()
                .orElseThrow();
        return new ModelAndView(
                "running/entity",
                "view",
                new EntityPage(
                        PipelineSummary.of(state),
                        EntityRow.of(entityState),
                        ProblemView.of(List.of(entityState.status())),
                        entityState.status().routes().stream()
                                .map(route -> RouteCard.of(state, entity, route))
                                .toList(),
                        !RowLookupService.keyOf(entity).isEmpty(),
                        !StreamTailService.streamsOf(pipeline, entity).isEmpty(),
                        latestNotifications(pipeline, entity.id())));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/pipelines/{pipelineId}/delete")
    String deletePipeline(@PathVariable String pipelineId, HttpServletResponse response) {
        String name = pipelines.get(pipelineId).name();
        pipelines.delete(pipelineId);
        Flash.success(response, "Deleted the pipeline " + name + ". Its data stays in Redis.");
        return "redirect:/ui";
    }

    private List<NotificationView> latestNotifications(Pipeline pipeline, String entityId) {
        Notifier.Subject subject = new Notifier.Subject(pipeline.id(), "", entityId);
        return notifications
                .search(new NotificationService.Filter(subject, Set.of(), "", null, null), LATEST_NOTIFICATIONS, 0)
                .stream()
                .map(notification -> NotificationView.of(notification, List.of(pipeline)))
                .toList();
    }

    public record Group(Health health, List<PipelineSummary> pipelines) {}

    /** @param owner the replica that runs it, if any does */
    public record Overview(
            PipelineSummary pipeline,
            boolean shared,
            @Nullable String owner,

            EntityFilter filter,
            List<Health> states,
            String matching,
            Paging paging,
            List<EntityRow> rows,
            List<NotificationView> notifications) {}

    public record EntityPage(
            PipelineSummary pipeline,

            EntityRow entity,
            List<ProblemView> problems,
            List<RouteCard> routes,
            boolean hasKey,
            boolean hasStream,
            List<NotificationView> notifications) {}
}
