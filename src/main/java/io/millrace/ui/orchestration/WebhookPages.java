package io.millrace.ui.orchestration;

import io.millrace.model.pipeline.Secret;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.Notifier.Level;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.webhook.Webhook;
import io.millrace.service.webhook.WebhookDelivery;
import io.millrace.service.webhook.WebhookService;
import io.millrace.ui.Badge;
import io.millrace.ui.Flash;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

@Controller
@RequestMapping(WebhookPages.PAGE)
class WebhookPages {
    static final String PAGE = "/ui/webhooks";
    private static final Webhook BLANK =
            new Webhook("", "", Secret.NONE, Secret.NONE, WebhookService.DEFAULT_LEVELS, false);
    private static final int DELIVERIES_SHOWN = 8;

    private final WebhookService webhooks;

    WebhookPages(WebhookService webhooks) {
        this.webhooks = webhooks;
    }

    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping
    ModelAndView showWebhooks() {
        return new ModelAndView(
                "orchestration/webhooks",
                "cards",
                webhooks.all().stream()
                        .map(webhook -> new Card(
                                webhook,
                                webhooks.backlog(webhook),
                                webhooks.deliveries(webhook).stream()
                                        .limit(DELIVERIES_SHOWN)
                                        .map(Attempt::new)
                                        .toList()))
                        .toList());
    }

    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/form")
    ModelAndView webhookForm(@RequestParam(defaultValue = "") String id) {
        return new ModelAndView("orchestration/webhook-form :: editor")
                .addObject("webhook", id.isEmpty() ? BLANK : webhooks.get(id))
                .addObject("levels", Level.values());
    }

    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping
    ModelAndView saveWebhook(
            @RequestParam(defaultValue = "") String id,
            @RequestParam(defaultValue = "") String name,
            @RequestParam(defaultValue = "") String url,
            @RequestParam(defaultValue = "") String secret,
            @RequestParam(defaultValue = "") List<Level> level,
            @RequestParam(defaultValue = "false") boolean paused) {
        if (level.isEmpty()) {
            throw Refusal.invalid("No level is ticked.", "Tick at least one, or pause the webhook.");
        }
        Webhook.Draft draft = new Webhook.Draft(name, new Secret(url), new Secret(secret), level, paused);
        WebhookService.Saved saved =
                id.isEmpty() ? webhooks.add(draft) : new WebhookService.Saved(webhooks.replace(id, draft), Secret.NONE);
        AuditNote.about(saved.webhook().summary());
        return new ModelAndView("orchestration/webhook-form :: saved", "saved", saved);
    }

    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{webhookId}/test")
    ResponseEntity<Void> testWebhook(@PathVariable String webhookId, HttpServletResponse response) {
        WebhookDelivery test = webhooks.test(webhookId);
        if (test.state() != WebhookDelivery.State.DELIVERED) {
            throw new Problem(Problem.Code.UNREACHABLE, "The test was not delivered.", test.result()).exception();
        }
        return Flash.redirect(PAGE, "The test was delivered. " + test.result(), response);
    }

    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{webhookId}/delete")
    ResponseEntity<Void> deleteWebhook(@PathVariable String webhookId, HttpServletResponse response) {
        Webhook webhook = webhooks.get(webhookId);
        AuditNote.about(webhook.summary());
        webhooks.delete(webhookId);
        return Flash.redirect(PAGE, "Deleted the webhook " + webhook.name() + ".", response);
    }

    record Card(Webhook webhook, long backlog, List<Attempt> attempts) {}

    record Attempt(WebhookDelivery delivery) {
        public boolean pausing() {
            return delivery.state() == WebhookDelivery.State.PENDING
                    && !delivery.result().isEmpty();
        }

        public Badge state() {
            return switch (delivery.state()) {
                case DELIVERED -> new Badge("Delivered", "ok");
                case FAILED -> new Badge("Failed", "bad");
                case PENDING -> pausing() ? new Badge("Retrying", "warn") : new Badge("Sending", "info");
            };
        }
    }
}
