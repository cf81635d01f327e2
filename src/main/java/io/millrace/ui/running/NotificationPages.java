package io.millrace.ui.running;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.Notifier;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.NotificationService;
import io.millrace.service.PipelineService;
import java.util.List;
import java.util.Set;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

@Controller
@RequestMapping("/ui/notifications")
class NotificationPages {
    private final NotificationService notifications;
    private final PipelineService pipelines;

    NotificationPages(NotificationService notifications, PipelineService pipelines) {
        this.notifications = notifications;
        this.pipelines = pipelines;
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping
    ModelAndView list(
            @RequestParam(defaultValue = "") String q,
            @RequestParam(defaultValue = "") String pipeline,
            @RequestParam(defaultValue = "") Set<Notifier.Level> level,
            @RequestParam(defaultValue = "1") int page) {
        NotificationService.Filter filter = new NotificationService.Filter(
                Notifier.Subject.ofPipeline(pipeline), level, q.strip(), null, null, Caller.mayReadRows(), "");
        NotificationService.Count count = notifications.count(filter);
        Paging paging = Paging.of(page, count.total());
        List<Pipeline> all = pipelines.all();
        return new ModelAndView(
                "running/notifications",
                "view",
                new Inbox(
                        q,
                        pipeline,
                        level.stream().map(Notifier.Level::name).toList(),
                        all,
                        count.unread(),
                        paging,
                        notifications.search(filter, Paging.SIZE, paging.offset()).stream()
                                .map(each -> NotificationView.of(each, all))
                                .toList()));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/read")
    String markAllRead() {
        notifications.markAllRead();
        return "redirect:/ui/notifications";
    }

    public record Inbox(
            String text,
            String pipelineId,
            List<String> levels,
            List<Pipeline> pipelines,
            long unread,
            Paging paging,
            List<NotificationView> notifications) {}
}
