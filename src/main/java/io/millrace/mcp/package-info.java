/** The Model Context Protocol's edge: tools for an AI assistant, on the services that the REST API uses. */
@NullMarked
package io.millrace.mcp;

import org.jspecify.annotations.NullMarked;
