package io.millrace.model.problem;

import java.util.List;

/** How an edge names the actions and settings of a {@link Fix}: REST has paths, the UI buttons, and MCP tools. */
public interface Wording {
    /** For logs, notifications and pipeline files. It calls a setting by its key in a document. */
    Wording PLAIN = (action, ids) -> action.plainWords();

    /** An instruction that begins in lower case, such as "press Redo". */
    String action(Action action, List<String> ids);

    default String setting(String key) {
        return key;
    }

    /** An instruction that begins in lower case. */
    default String change(String key, String value) {
        return "set " + setting(key) + " to " + value;
    }
}
