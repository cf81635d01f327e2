package io.millrace.model.problem;

/** What a {@link Fix} can ask a user to do in Millrace. Each says which ids it takes. */
public enum Action {
    START("start the entity"),
    REDO("redo the entity"),
    REDO_WITHOUT_COPY("redo the entity without a snapshot"),
    COPY_ONCE("take a one-time snapshot"),
    /** Takes the pipeline's id. */
    END_MAINTENANCE("end maintenance"),
    /** Takes the ids of the pipeline and the verification. */
    CANCEL_VERIFICATION("cancel the verification"),
    /** Takes the agent's id. */
    SET_CREDENTIALS("give the agent its credentials"),
    LIST_PIPELINES("list the pipelines"),
    /** Takes the pipeline's id. */
    LIST_AGENTS("list the pipeline's agents"),
    LIST_ENTITIES("list the pipeline's entities"),
    /** Takes the pipeline's id. */
    LIST_SCHEDULES("list the pipeline's schedules"),
    LIST_WEBHOOKS("list the webhooks"),
    LIST_REPLICAS("list the replicas");

    private final String plainWords;

    Action(String plainWords) {
        this.plainWords = plainWords;
    }

    public String plainWords() {
        return plainWords;
    }
}
