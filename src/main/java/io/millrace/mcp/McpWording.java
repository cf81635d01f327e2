package io.millrace.mcp;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Wording;
import java.util.List;

/** Names each action by its tool. Where there is none, it tells the assistant to ask its user. */
final class McpWording implements Wording {
    @Override
    public String action(Action action, List<String> ids) {
        return switch (action) {
            case START -> "call the tool start";
            case LIST_PIPELINES, LIST_AGENTS -> "call the tool list_pipelines";
            case LIST_ENTITIES -> "call the tool list_entities";
            case LIST_SCHEDULES -> "call the tool export";
            case SET_CREDENTIALS -> "call the tool apply with the agent's connection in the document";
            case REDO,
                    REDO_WITHOUT_COPY,
                    COPY_ONCE,
                    END_MAINTENANCE,
                    CANCEL_VERIFICATION,
                    LIST_WEBHOOKS,
                    LIST_REPLICAS -> "ask the user to " + action.plainWords();
        };
    }
}
