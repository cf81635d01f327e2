package io.millrace.engine.route;

/**
 * Why a table is copied.
 *
 * @param explanation a sentence for the notification that announces an automatic copy
 */
public record CopyReason(Kind kind, String explanation) {
    public static final CopyReason REQUESTED = new CopyReason(Kind.REQUESTED, "");
    static final CopyReason FROM_NOW = new CopyReason(Kind.FROM_NOW, "");

    public static final String FUNCTIONS_CHANGED = "MILLRACE_HASH_KEY or a plug-in changed.";

    public static final CopyReason UNFINISHED = new CopyReason(Kind.OUTDATED, "Its last copy did not finish.");

    public static final CopyReason STORE_REBUILT = new CopyReason(
            Kind.HISTORY_LOST,
            "Redis has entries of this entity that Millrace's store knows nothing of, as after it was rebuilt.");

    public boolean isAutomatic() {
        return kind != Kind.REQUESTED && kind != Kind.FROM_NOW;
    }

    public enum Kind {
        REQUESTED,
        /** The route follows from now. This is a copy of no rows, which only finds the position to start from. */
        FROM_NOW,
        /** No change was missed, but the data in Redis no longer has the form that the mapping asks for. */
        OUTDATED,
        HISTORY_LOST,
        TARGET_LOST
    }
}
