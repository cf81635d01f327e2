package io.millrace.source.mysql.log;

import io.millrace.model.change.TableName;
import io.millrace.source.mysql.binlog.BinlogEvent;
import io.millrace.source.mysql.binlog.BinlogStream;
import io.millrace.source.mysql.binlog.LayoutChanges;
import io.millrace.source.mysql.binlog.LoggedStatement;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.connection.NameCase;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.flavor.Gtids;
import io.millrace.source.mysql.value.CharacterSets;
import java.util.Objects;

/** Reads ahead on a second connection, to learn whether the present catalogue also holds for an earlier transaction. */
record BinlogLookAhead(MysqlConnections server, Flavor flavor, NameCase nameCase, CharacterSets characterSets) {
    /** Only statements matter here, so larger events need not be read whole. */
    private static final int MAX_EVENT_BYTES = 1 << 19;

    /**
     * Returns whether a transaction that is logged by now, and is not in {@code read}, may have changed the table's
     * columns.
     *
     * @param read is changed by this call
     */
    boolean findsRedefinitionOf(TableName table, Gtids read) {
        try (BinlogStream events = new BinlogStream(server, flavor.dumpRequestAfter(read), MAX_EVENT_BYTES)) {
            long end = server.read(flavor::executedGtids).count();
            while (true) {
                BinlogEvent event = Objects.requireNonNull(events.next(true));
                Flavor.TransactionStart start = flavor.transactionStart(event);
                if ((start != null || event.isHeartbeat()) && read.count() >= end) {
                    return false;
                }
                if (start != null) {
                    read.add(start.gtid());
                } else if (event.isStatement()
                        && LayoutChanges.mayRedefine(LoggedStatement.of(event, characterSets), nameCase, table)) {
                    return true;
                }
            }
        }
    }
}
