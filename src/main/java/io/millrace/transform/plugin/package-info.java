/** User-defined functions: the interface that an operator's jar implements, and its loading. */
@NullMarked
package io.millrace.transform.plugin;

import org.jspecify.annotations.NullMarked;
