/**
 * The interfaces that every source implements. Each kind of database has a folder of its own below this package, which
 * starts from a {@link io.millrace.source.SourceDescriptor}.
 */
@NullMarked
package io.millrace.source;

import org.jspecify.annotations.NullMarked;
