package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.status.Notifier.Level;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.spec.InputFields;
import io.millrace.service.webhook.Webhook;
import io.millrace.service.webhook.WebhookDelivery;
import io.millrace.service.webhook.WebhookService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Notifications")
@RestController
@RequestMapping("/webhooks")
class WebhookController {
    private final WebhookService webhooks;

    WebhookController(WebhookService webhooks) {
        this.webhooks = webhooks;
    }

    @Operation(summary = "List the webhooks")
    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping
    List<WebhookView> listWebhooks() {
        return webhooks.all().stream()
                .map(webhook -> view(webhook, Secret.NONE))
                .toList();
    }

    @Operation(summary = "Send notifications to a URL; a secret that Millrace makes is shown this once")
    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping
    WebhookView addWebhook(@RequestBody WebhookRequest request) {
        WebhookService.Saved saved = webhooks.add(request.toDraft());
        AuditNote.about(saved.webhook().summary());
        return view(saved.webhook(), saved.generatedSecret());
    }

    @Operation(summary = "Replace a webhook, by id or name; a URL or a secret that is left out stays")
    @RequiresPermission(Permission.ADMINISTER)
    @PutMapping("/{webhookId}")
    WebhookView replaceWebhook(@RequestBody WebhookRequest request, @PathVariable String webhookId) {
        Webhook saved = webhooks.replace(webhookId, request.toDraft());
        AuditNote.about(saved.summary());
        return view(saved, Secret.NONE);
    }

    @Operation(summary = "Delete a webhook, with what it has yet to get")
    @RequiresPermission(Permission.ADMINISTER)
    @DeleteMapping("/{webhookId}")
    Map<String, String> deleteWebhook(@PathVariable String webhookId) {
        webhooks.delete(webhookId);
        return Map.of();
    }

    @Operation(summary = "Send a test message now, and say what came of it")
    @RequiresPermission(Permission.ADMINISTER)
    @PostMapping("/{webhookId}/test")
    DeliveryView testWebhook(@PathVariable String webhookId) {
        return DeliveryView.of(webhooks.test(webhookId));
    }

    @Operation(summary = "List a webhook's latest deliveries, newest first")
    @RequiresPermission(Permission.ADMINISTER)
    @GetMapping("/{webhookId}/deliveries")
    List<DeliveryView> listDeliveries(@PathVariable String webhookId) {
        return webhooks.deliveries(webhooks.get(webhookId)).stream()
                .map(DeliveryView::of)
                .toList();
    }

    private WebhookView view(Webhook webhook, Secret generated) {
        return new WebhookView(
                webhook.id(),
                webhook.name(),
                webhook.shownUrl(),
                generated.isEmpty() ? Secret.HIDDEN : generated.reveal(),
                webhook.levels(),
                webhook.paused(),
                webhooks.backlog(webhook));
    }

    /** A webhook can be sent back as it was shown. */
    @JsonIgnoreProperties({"webhookId", "backlog"})
    record WebhookRequest(
            String name,
            Secret url,

            @Schema(description = "At least 16 bytes; random if left out")
            Secret secret,

            @Schema(description = "WARNING and ERROR if left out")
            @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
            List<Level> levels,

            boolean paused,
            @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {

        Webhook.Draft toDraft() {
            InputFields.refuseUnknown(others.keySet(), "A webhook", InputFields.namesOf(WebhookRequest.class));
            return new Webhook.Draft(name, url, secret, levels, paused);
        }
    }

    record WebhookView(
            String webhookId,
            String name,
            String url,
            String secret,
            List<Level> levels,
            boolean paused,
            long backlog) {}

    record DeliveryView(
            String deliveryId,
            @Nullable Long notificationId,
            Instant timestamp,
            Level level,
            String message,
            WebhookDelivery.State state,
            int attempts,
            @Nullable Instant nextAttemptAt,
            String result) {

        static DeliveryView of(WebhookDelivery delivery) {
            return new DeliveryView(
                    delivery.id(),
                    delivery.notificationId() == 0 ? null : delivery.notificationId(),
                    delivery.createdAt(),
                    delivery.level(),
                    delivery.message(),
                    delivery.state(),
                    delivery.attempts(),
                    delivery.state() == WebhookDelivery.State.PENDING ? delivery.nextAt() : null,
                    delivery.result());
        }
    }
}
