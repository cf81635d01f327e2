package io.millrace.model.status;

/**
 * How far one consumer group is behind in one stream.
 *
 * @param entries those not yet handed to the group; not a number if Redis cannot tell, as after a deletion among them
 */
public record GroupLag(String stream, String group, double entries) {}
