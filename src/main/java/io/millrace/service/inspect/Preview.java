package io.millrace.service.inspect;

import io.millrace.model.pipeline.Agent;
import java.util.List;
import java.util.Map;

/** What an entity would write for the first few rows of its table. */
public record Preview(String entityName, List<OfTarget> targets) {

    /** @param rowsRead how many rows it took to find these */
    public record OfTarget(Agent target, int rowsRead, List<OfRow> rows) {}

    /**
     * @param key the values of the key's columns
     * @param commands each as its words, with a byte that is not UTF-8 as {@code \xNN}
     * @param error empty unless it failed
     */
    public record OfRow(Map<String, String> key, Outcome outcome, List<List<String>> commands, String error) {}

    public enum Outcome {
        WRITTEN,
        FILTERED_OUT,
        FAILED
    }
}
