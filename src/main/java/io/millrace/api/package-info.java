/**
 * The HTTP plumbing of the REST API: request bodies, errors and OpenAPI, and Millrace's own endpoints, health and
 * metrics.
 */
@NullMarked
package io.millrace.api;

import org.jspecify.annotations.NullMarked;
