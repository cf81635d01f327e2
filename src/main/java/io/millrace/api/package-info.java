/** The HTTP edge: reading bodies, reporting errors, the OpenAPI document, health and metrics. */
@NullMarked
package io.millrace.api;

import org.jspecify.annotations.NullMarked;
