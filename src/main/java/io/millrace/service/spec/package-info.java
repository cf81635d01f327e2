/**
 * An entity as a user describes it. REST, MCP, pipeline documents and the UI all produce an {@link
 * io.millrace.service.spec.EntitySpec}, and the validator builds entities from nothing else.
 *
 * <p>The components of these records are the fields that users write, in the order in which an export shows them.
 * Stored digests are made from that JSON, so a new field must be left out of it while it has its default.
 */
@NullMarked
package io.millrace.service.spec;

import org.jspecify.annotations.NullMarked;
