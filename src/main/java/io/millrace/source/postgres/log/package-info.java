/** The publication, the slot, and the stream of changes that they give. */
@NullMarked
package io.millrace.source.postgres.log;

import org.jspecify.annotations.NullMarked;
