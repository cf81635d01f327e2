package io.millrace.source.mysql.flavor;

import com.github.shyiko.mysql.binlog.GtidSet;
import io.millrace.source.mysql.flavor.Gtids.Gtid;

/** A set of GTIDs, whose count is its size. */
final class MysqlGtids implements Gtids {
    private final GtidSet set;
    private long count;

    MysqlGtids(String text) {
        set = new GtidSet(text);
        count = set.getUUIDSets().stream()
                .flatMap(origin -> origin.getIntervals().stream())
                .mapToLong(interval -> interval.getEnd() - interval.getStart() + 1)
                .sum();
    }

    GtidSet set() {
        return set;
    }

    @Override
    public void add(Gtid gtid) {
        if (set.add(gtid.toString())) {
            count++;
        }
    }

    @Override
    public long count() {
        return count;
    }

    @Override
    public boolean containsAll(Gtids other) {
        return ((MysqlGtids) other).set.isContainedWithin(set);
    }

    @Override
    public String toString() {
        return set.toString();
    }
}
