package io.millrace.source.mysql.log;

import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.source.mysql.flavor.Flavor;
import io.millrace.source.mysql.flavor.Gtid;
import io.millrace.source.mysql.flavor.Gtids;
import java.util.ArrayDeque;
import java.util.Deque;

/** Where one reading of the log stands. It begins at what was confirmed, and keeps the {@link BinlogIdentity} true. */
final class BinlogCursor {
    /** With several writers the origin changes all the time. It is then stored once in so many transactions. */
    private static final long UNTRACKED = 10_000;

    private final MysqlSourceState memory;
    private final String server;
    private final int history;
    private final Position start;
    private final Gtids read;
    private final Deque<Bookmark> unconfirmed = new ArrayDeque<>();
    private boolean wantsBookmark;
    private boolean originChanged;
    private long number;
    private long rows;
    private long strays;
    private long fileSeconds;
    private boolean open;

    private record Bookmark(String gtids, long count) {}

    /** @param confirmed becomes this object's own */
    BinlogCursor(MysqlSourceState memory, String server, Gtids confirmed, Position start) {
        this.memory = memory;
        this.server = server;
        this.start = start;
        history = start.history();
        read = confirmed;
        number = read.count();
        adoptServer();
    }

    long number() {
        return number;
    }

    Position position() {
        return open ? new Position(history, number, rows) : BinlogIdentity.after(history, number);
    }

    /** Some position inside the current transaction. */
    Position here() {
        return new Position(history, open ? number : number + 1, rows + 1);
    }

    /** Whether the caller does not have that change yet. */
    boolean isNew(Position position) {
        return position.isAfter(start);
    }

    boolean isNew() {
        return isNew(here());
    }

    void begin(Gtid gtid) {
        end();
        read.add(gtid);
        if (read.count() <= number) {
            throw lost("The binlog has the transaction " + gtid + " out of order.");
        }
        number = read.count();
        rows = 0;
        strays = 0;
        open = true;
        BinlogIdentity identity = memory.identity();
        if (!identity.server().equals(server)) {
            if (number > BinlogIdentity.lastBegun(start) || !gtid.origin().equals(identity.origin())) {
                throw lost("The new server lacks transactions that were read from the old one.");
            }
            adoptServer();
        } else if (number >= identity.originSince() && !gtid.origin().equals(identity.origin())) {
            long since = originChanged ? number + UNTRACKED : number;
            memory.change(known -> known.withOrigin(gtid.origin(), since));
            originChanged = true;
        }
        if (number == BinlogIdentity.lastBegun(start)) {
            rememberFile();
        }
    }

    boolean isInTransaction() {
        return open;
    }

    /** The transactions up to and including the current one. */
    String gtids() {
        return read.toString();
    }

    /** A position for an event between two transactions. It is the same each time that the log is read. */
    Position nextStray() {
        return new Position(history, number + 1, ++strays);
    }

    /**
     * A file that is newer than any read so far cannot hold a transaction that has been read. If it does, the server was reset
     * or restored, and has given the same GTIDs to other transactions.
     *
     * @param seconds when the file was made
     * @param before the count of the transactions in earlier files
     */
    void beginFile(long seconds, long before) {
        fileSeconds = seconds;
        MysqlSourceState.NewestFile newest = memory.newestFile();
        if (newest != null
                && newest.server().equals(server)
                && seconds > newest.seconds()
                && before < BinlogIdentity.lastBegun(start)) {
            throw lost("The server was reset or restored, and has other transactions under the GTIDs that were read.");
        }
        rememberFile();
    }

    /**
     * Fails if the server counts transactions that it will never send, as after {@code SET gtid_purged}. That shows once
     * everything that its binlog had at that moment has been read.
     *
     * @return false if it is too early to tell
     */
    boolean judge(Flavor.Purge purge) {
        if (!read.containsAll(purge.kept())) {
            return false;
        }
        if (purge.kept().count() > 0 && !read.containsAll(purge.gone())) {
            throw lost(
                    "The server counts transactions that were never in its binlog, as it does after a dump is restored.");
        }
        return true;
    }

    Position nextRow() {
        return new Position(history, number, ++rows);
    }

    void end() {
        open = false;
        if (wantsBookmark) {
            mark();
        }
    }

    /** Spelling out the GTIDs costs too much for each transaction, so a place to resume from is noted only now. */
    void confirm(Position position) {
        if (open) {
            wantsBookmark = true;
        } else {
            mark();
        }
        Bookmark latest = null;
        while (!unconfirmed.isEmpty()
                && !BinlogIdentity.after(history, unconfirmed.getFirst().count())
                        .isAfter(position)) {
            latest = unconfirmed.removeFirst();
        }
        if (latest != null && memory.identity().server().equals(server)) {
            Bookmark confirmed = latest;
            memory.change(known -> known.withConfirmed(confirmed.gtids(), confirmed.count()));
        }
    }

    private void mark() {
        wantsBookmark = false;
        long last = unconfirmed.isEmpty()
                ? memory.identity().count()
                : unconfirmed.getLast().count();
        if (number > last) {
            unconfirmed.add(new Bookmark(read.toString(), number));
        }
    }

    /** Another server is trusted once it has repeated all that the old one had sent. */
    private void adoptServer() {
        if (number >= BinlogIdentity.lastBegun(start)) {
            memory.change(known -> known.withServer(server));
            rememberFile();
        }
    }

    /** Until the reading has come to its start, a later file may yet hold transactions that were read before. */
    private void rememberFile() {
        MysqlSourceState.NewestFile newest = memory.newestFile();
        boolean isNewer = newest == null || !newest.server().equals(server) || fileSeconds > newest.seconds();
        if (fileSeconds > 0 && isNewer && number >= BinlogIdentity.lastBegun(start)) {
            memory.reached(new MysqlSourceState.NewestFile(server, fileSeconds));
        }
    }

    private RuntimeException lost(String message) {
        memory.change(BinlogIdentity::lost);
        return new Problem(Problem.Code.HISTORY_LOST, message, "Millrace copies the tables again.").exception();
    }
}
