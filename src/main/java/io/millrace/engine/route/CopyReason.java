package io.millrace.engine.route;

/** Why a table is copied. The explanation is a sentence for a notification. */
public record CopyReason(Kind kind, String explanation) {
    static final CopyReason REQUESTED = new CopyReason(Kind.REQUESTED, "");
    static final CopyReason FROM_NOW = new CopyReason(Kind.FROM_NOW, "");

    public static final String FUNCTIONS_CHANGED = "MILLRACE_HASH_KEY or a plug-in changed.";

    public static final CopyReason STORE_REBUILT = new CopyReason(
            Kind.HISTORY_LOST,
            "Redis has entries of this entity that Millrace's store knows nothing of, as after it was rebuilt.");

    public boolean isAutomatic() {
        return kind != Kind.REQUESTED && kind != Kind.FROM_NOW;
    }

    public enum Kind {
        REQUESTED,
        /** A copy of no rows, which only finds the place to follow from. */
        FROM_NOW,
        /** No change was missed, but what Redis holds has another form than it should. */
        OUTDATED,
        HISTORY_LOST,
        TARGET_LOST
    }
}
