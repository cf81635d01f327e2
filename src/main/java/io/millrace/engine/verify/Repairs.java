package io.millrace.engine.verify;

import io.millrace.redis.Inspector.Difference;
import io.millrace.redis.Inspector.Kind;

/** Which kinds of difference a verification puts right. */
record Repairs(boolean stale, boolean missing, boolean extra) {
    static final Repairs NONE = new Repairs(false, false, false);
    static final Repairs ALL = new Repairs(true, true, true);

    boolean cover(Difference difference) {
        return difference.repair() != null && (difference.kind() == Kind.MISSING ? missing : stale);
    }
}
