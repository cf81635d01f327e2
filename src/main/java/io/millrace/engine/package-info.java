/** The scheduler and its workers: the only place where source, journal, transform and target meet. */
@NullMarked
package io.millrace.engine;

import org.jspecify.annotations.NullMarked;
