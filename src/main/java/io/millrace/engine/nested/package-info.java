/**
 * Builds documents that embed the rows of other tables. The log only says which documents to build again; their content
 * is read from the source. That content may be newer than the change, but whatever changed meanwhile is still to come
 * in the log.
 */
@NullMarked
package io.millrace.engine.nested;

import org.jspecify.annotations.NullMarked;
