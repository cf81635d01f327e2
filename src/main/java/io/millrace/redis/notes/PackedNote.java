package io.millrace.redis.notes;

/** One field of a bucket with its value, as Redis has them. */
record PackedNote(byte[] field, byte[] value) {}
