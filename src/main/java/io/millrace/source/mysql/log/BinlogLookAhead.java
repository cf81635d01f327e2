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

/** Reads the rest of the binlog on a second connection, to learn whether today's catalogue also describes an earlier moment. */
record BinlogLookAhead(MysqlConnections server, Flavor flavor, NameCase nameCase, CharacterSets characterSets) {
    /** Only statements are looked into, so larger events are passed over. */
    private static final int LARGEST_EVENT = 1 << 19;

    /**
     * Whether a transaction that has been logged by now, and is not among those, may have changed the table's columns.
     *
     * @param read is changed by this call
     */
    boolean findsChangeOf(TableName table, Gtids read) {
        try (BinlogStream events = new BinlogStream(server, flavor.requestAfter(read), LARGEST_EVENT)) {
            long end = server.read(flavor::executed).count();
            while (true) {
                BinlogEvent event = Objects.requireNonNull(events.next(true));
                Flavor.Begin begin = flavor.begin(event);
                if ((begin != null || event.isHeartbeat()) && read.count() >= end) {
                    return false;
                }
                if (begin != null) {
                    read.add(begin.gtid());
                } else if (event.isStatement()
                        && LayoutChanges.mayRedefine(LoggedStatement.of(event, characterSets), nameCase, table)) {
                    return true;
                }
            }
        }
    }
}
