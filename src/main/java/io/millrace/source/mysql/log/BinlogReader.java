package io.millrace.source.mysql.log;

import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Malformed;
import io.millrace.source.ChangeLog;
import io.millrace.source.mysql.binlog.BinlogEvent;
import io.millrace.source.mysql.binlog.BinlogStream;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.flavor.Flavor;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One connection's worth of the log. */
final class BinlogReader implements ChangeLog {
    /** After so many events of unwanted tables the caller gets its turn, if possible between two transactions. */
    private static final int TURN = 256;

    private static final long PROBE_MILLIS = 400;
    private static final long PURGE_MILLIS = 3000;

    private final MysqlLog binlog;
    private final BinlogStream events;
    private final BinlogCursor progress;
    private final BinlogDecoder decoder;
    private final Position start;
    private final Queue<Change> decoded = new ArrayDeque<>();
    private Position position;
    private @Nullable Probe probe;
    private long caughtUpAtMillis;
    private Optional<Flavor.Purge> purge = Optional.empty();
    private long purgeAtMillis;

    /** At that time the log ended there. Heartbeats cannot tell this, since a busy server sends none. */
    private record Probe(long millis, Position end) {}

    BinlogReader(MysqlLog binlog, BinlogStream events, BinlogCursor progress, BinlogDecoder decoder, Position start) {
        this.binlog = binlog;
        this.events = events;
        this.progress = progress;
        this.decoder = decoder;
        this.start = start;
        position = start;
    }

    @Override
    public Position start() {
        return start;
    }

    @Override
    public @Nullable Change next(Interest interest, boolean wait) {
        for (int count = 0; decoded.isEmpty() && !isCallersTurn(count); count++) {
            BinlogEvent event = nextEvent(wait && count == 0);
            if (event == null) {
                break;
            }
            try {
                decoder.decode(event, interest, decoded::add);
            } catch (UncheckedIOException failure) {
                throw events.explain(Objects.requireNonNull(failure.getCause()));
            } catch (RuntimeException failure) {
                throw Malformed.fromSource("a binlog event", failure);
            }
        }
        Change change = decoded.poll();
        position = change == null ? Position.later(start, progress.position()) : change.position();
        binlog.passed(position);
        return change;
    }

    private @Nullable BinlogEvent nextEvent(boolean wait) {
        try {
            return events.next(wait);
        } catch (MysqlException failure) {
            if (failure.is(MysqlException.CANNOT_SEND_BINLOG)) {
                // A damaged file would fail at the same byte for ever.
                binlog.memory().change(BinlogIdentity::lost);
            }
            throw failure;
        } catch (RuntimeException failure) {
            throw Malformed.fromSource("a binlog event", failure);
        }
    }

    @Override
    public Position position() {
        return position;
    }

    @Override
    public long caughtUpAtMillis() {
        long now = System.currentTimeMillis();
        settleProbe();
        if (probe == null && now - caughtUpAtMillis >= PROBE_MILLIS) {
            probe = new Probe(now, BinlogIdentity.after(start.history(), binlog.executedCount()));
            settleProbe();
        }
        if (now - purgeAtMillis >= PURGE_MILLIS) {
            purgeAtMillis = now;
            purge = purge.or(binlog::purge).filter(pending -> !progress.judge(pending));
        }
        return caughtUpAtMillis;
    }

    @Override
    public void confirm(Position confirmed) {
        progress.confirm(confirmed);
    }

    @Override
    public void close() {
        events.close();
    }

    private void settleProbe() {
        // A reader that is inside the next transaction has passed the end too.
        if (probe != null && !probe.end().isAfter(position)) {
            caughtUpAtMillis = probe.millis();
            probe = null;
        }
    }

    private boolean isCallersTurn(int count) {
        return count >= TURN && (count >= 16 * TURN || progress.position().isBetweenTransactions());
    }
}
