package io.millrace.source.mysql.flavor;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Fix;
import io.millrace.source.mysql.binlog.BinlogEvent;
import io.millrace.source.mysql.binlog.BinlogStream;
import io.millrace.source.mysql.connection.MysqlConnections;
import io.millrace.source.mysql.connection.MysqlSession;
import io.millrace.source.mysql.flavor.Gtids.Gtid;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What MySQL and MariaDB do differently. */
public interface Flavor {
    /** The first event of a binlog file follows the magic number of four bytes. */
    int FIRST_EVENT_OFFSET = 4;

    String product();

    /** Refuses the other product or too old a version, and lifts any limit on a query's time. */
    void initSession(MysqlSession session);

    /** Those that only this product has. */
    List<Requirement> requirements();

    /** Differs between the servers that share transactions. */
    String serverId(MysqlSession session);

    /** Also takes a single {@link Gtid}. */
    Gtids parseGtids(String gtids);

    Gtids executedGtids(MysqlSession session);

    /** Empty if the server cannot count a transaction that was never in its binlog. */
    Optional<PurgeState> purgeState(MysqlSession session);

    /** A query with the column {@code Binlog_Do_DB}. */
    String logStatusQuery(MysqlSession session);

    /** A query for the number and the character set of each collation. */
    String collationsQuery();

    boolean geometryHasCollation();

    boolean storesJsonAsText();

    /** Whether the server applies another's transactions, as far as the account can see. */
    boolean isReplica(MysqlSession session);

    /**
     * A query for at most one value of an ENUM or a SET that has a label, as its number and its text.
     *
     * @param table quoted, like the column
     * @param number the label's, or in a SET that of its bit
     */
    String labelQuery(String table, String column, String number, boolean isSet);

    /** Null unless the event lists the transactions that came before its file. */
    @Nullable
    Gtids previousGtids(MysqlConnections server, BinlogEvent event);

    /** For all that is not among those. */
    BinlogStream.DumpRequest dumpRequestAfter(Gtids read);

    /** Null unless the event begins a transaction. */
    @Nullable
    TransactionStart transactionStart(BinlogEvent event);

    /**
     * Starts a consistent read in that session.
     *
     * @return transactions of which it sees all that touched the table, and beyond which it sees none that did
     */
    Gtids startSnapshot(MysqlConnections server, MysqlSession reader, TableName table);

    /** Whether {@link #startSnapshot} may need to. */
    boolean mayLockTables();

    /**
     * @param standalone whether the next statement also ends it, unless that is a BEGIN
     * @param xa whether it is known by now to be only prepared
     */
    record TransactionStart(Gtid gtid, long commitMillis, boolean standalone, boolean xa) {}

    /** The executed transactions that the binlog no longer has or never had, and those that it has. */
    record PurgeState(Gtids purged, Gtids retained) {}

    /** A server variable without whose value the log cannot be followed. */
    record Requirement(String variable, String value, Fix fix) {}
}
