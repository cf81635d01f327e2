package io.millrace.api;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Wording;
import java.util.List;

/** Names each action by the request that takes it. A setting's key is its JSON field already. */
public final class RestWording implements Wording {
    public static final Wording INSTANCE = new RestWording();

    private RestWording() {}

    @Override
    public String action(Action action, List<String> ids) {
        String request = switch (action) {
            case START -> "sync/start";
            case REDO -> "sync/redo";
            case REDO_WITHOUT_COPY -> "sync/redo?withSnapshot=false";
            case COPY_ONCE -> "sync/one-time-snapshot";
            case END_MAINTENANCE -> "POST /pipelines/%s/commands/maintenance/exit";
            case CANCEL_VERIFICATION -> "DELETE /pipelines/%s/verifications/%s";
            case SET_CREDENTIALS -> "PUT /pipelines/{pipelineId}/agents/%s/config/credentials";
            case LIST_PIPELINES -> "GET /pipelines";
            case LIST_AGENTS -> "GET /pipelines/%s/agents";
            case LIST_ENTITIES -> "GET /pipelines/{pipelineId}/entities-status";
            case LIST_SCHEDULES -> "GET /pipelines/%s/schedules";
            case LIST_WEBHOOKS -> "GET /webhooks";
            case LIST_REPLICAS -> "GET /replicas";
        };
        return "send " + request.formatted(ids.toArray());
    }
}
