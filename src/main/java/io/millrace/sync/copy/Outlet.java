package io.millrace.sync.copy;

import io.millrace.target.Session;
import io.millrace.target.Target;

/**
 * Where a job's work goes.
 *
 * @param session only to ask for encoders; the delivery worker alone sends
 */
public record Outlet(Target target, Session session, Feed feed) {}
