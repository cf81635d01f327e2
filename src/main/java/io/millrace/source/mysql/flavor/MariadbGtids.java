package io.millrace.source.mysql.flavor;

import static java.util.stream.Collectors.joining;

import io.millrace.source.mysql.flavor.Gtids.Gtid;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.util.StringUtils;

/** The last GTID of each replication domain. The count is the sum of their sequence numbers. */
final class MariadbGtids implements Gtids {
    private final Map<String, Gtid> lastByDomain = new TreeMap<>();
    private long count;

    MariadbGtids(String text) {
        for (String gtid : StringUtils.tokenizeToStringArray(text, ",")) {
            int sequence = gtid.lastIndexOf('-') + 1;
            add(new Gtid(gtid.substring(0, sequence), Long.parseLong(gtid.substring(sequence))));
        }
    }

    @Override
    public void add(Gtid gtid) {
        Gtid earlier = lastByDomain.put(gtid.origin().substring(0, gtid.origin().indexOf('-')), gtid);
        count += gtid.sequence() - (earlier == null ? 0 : earlier.sequence());
    }

    @Override
    public long count() {
        return count;
    }

    /** Only sequence numbers are compared. The server checks the GTIDs themselves when it is asked for its binlog. */
    @Override
    public boolean containsAll(Gtids other) {
        return ((MariadbGtids) other).lastByDomain.entrySet().stream().allMatch(entry -> {
            Gtid last = lastByDomain.get(entry.getKey());
            return last != null && last.sequence() >= entry.getValue().sequence();
        });
    }

    @Override
    public String toString() {
        return lastByDomain.values().stream().map(Gtid::toString).collect(joining(","));
    }
}
