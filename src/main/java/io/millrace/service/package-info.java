/**
 * The services through which the REST API, the UI and MCP do everything. Bad input is refused here, and changes
 * nothing.
 */
@NullMarked
package io.millrace.service;

import org.jspecify.annotations.NullMarked;
