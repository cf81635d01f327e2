package io.millrace.source.postgres.log;

import org.postgresql.replication.LogSequenceNumber;

/** A place in the WAL as text, {@code 16/B374D848}, and as a number. */
final class Lsn {
    private Lsn() {}

    static long parse(String text) {
        return LogSequenceNumber.valueOf(text).asLong();
    }

    static String text(long lsn) {
        return LogSequenceNumber.valueOf(lsn).asString();
    }
}
