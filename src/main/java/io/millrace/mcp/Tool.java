package io.millrace.mcp;

import io.millrace.security.Permission;
import java.util.function.Function;

/**
 * What a tool does. Its description and the schema of its arguments stand under its name in {@code mcp-tools.json}.
 *
 * @param work gives a text, or a record that is sent as JSON
 */
record Tool<A extends Record>(String name, Permission needs, Class<A> arguments, Function<A, Object> work) {}
