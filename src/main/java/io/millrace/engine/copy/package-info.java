/** The long jobs, copies and sweeps. They read and encode on threads of their own, and feed the delivery worker. */
@NullMarked
package io.millrace.engine.copy;

import org.jspecify.annotations.NullMarked;
