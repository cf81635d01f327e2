package io.millrace.engine.copy;

/** Says that a stream's interrupted copy has to start again, because going on is not certain to be right. */
public final class NotResumableException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** @param reason a clause that can follow "because" */
    public NotResumableException(String reason) {
        super(reason, null, false, false);
    }
}
