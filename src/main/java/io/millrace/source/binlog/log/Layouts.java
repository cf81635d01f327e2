package io.millrace.source.binlog.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.TableName;
import io.millrace.source.binlog.catalog.Description;
import io.millrace.source.binlog.catalog.Descriptions;
import io.millrace.source.binlog.connection.Server;
import io.millrace.source.binlog.flavor.Flavor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The catalogue's word on the columns, and from which transaction on it can be trusted. By default the binlog has no
 * names, and the catalogue shows only today's. A description holds from when it was first seen until the log reaches a
 * statement that alters the table; rows between that statement and the next look are not guessed at.
 */
final class Layouts {
    private final Server server;
    private final Flavor flavor;
    private final Memory memory;
    private final Map<TableName, Layout> layouts = new ConcurrentHashMap<>();

    /** It fits the transactions whose number is above {@code since}. */
    record Layout(Description description, long since) {}

    Layouts(Server server, Flavor flavor, Memory memory) {
        this.server = server;
        this.flavor = flavor;
        this.memory = memory;
    }

    @Nullable
    Layout of(TableName table) {
        return layouts.get(table);
    }

    /**
     * Looks only at tables that are new here: the others keep the layout that the log has come to.
     *
     * @return whether it found any
     */
    synchronized boolean keep(Set<TableName> tables) {
        layouts.keySet().retainAll(tables);
        int known = layouts.size();
        lookAgain(tables.stream().filter(table -> !layouts.containsKey(table)).toList());
        return layouts.size() > known;
    }

    synchronized void lookAgain(Collection<TableName> tables) {
        if (tables.isEmpty()) {
            return;
        }
        Map<TableName, Description> described = server.read(session -> Descriptions.of(session, tables));
        long now = server.read(flavor::executed).count();
        List<Memory.Seen> changed = new ArrayList<>();
        for (TableName table : tables) {
            Description description = described.get(table);
            if (description == null) {
                layouts.remove(table);
                continue;
            }
            String digest = UUID.nameUUIDFromBytes(
                            description.attributes().toString().getBytes(UTF_8))
                    .toString();
            Memory.Seen seen = memory.seen(table);
            if (seen == null || !seen.digest().equals(digest)) {
                seen = new Memory.Seen(table, digest, now);
                changed.add(seen);
            }
            layouts.put(table, new Layout(description, seen.since()));
        }
        memory.see(changed);
    }
}
