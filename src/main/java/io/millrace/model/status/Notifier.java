package io.millrace.model.status;

/** Keeps what users should hear of: errors, recoveries, rebuilds and warnings. */
public interface Notifier {
    /** Logs and stores it. It never throws, since a full store must not stop a worker. */
    void send(Level level, Subject subject, String message);

    enum Level {
        INFO,
        WARNING,
        ERROR
    }

    /** Ids that do not apply are empty. */
    record Subject(String pipelineId, String agentId, String entityId) {
        public static Subject ofPipeline(String pipelineId) {
            return new Subject(pipelineId, "", "");
        }
    }
}
