package io.millrace.model.status;

import java.util.Map;

/** An entry of a stream, as text to show. */
public record StreamEntry(String id, Map<String, String> fields) {}
