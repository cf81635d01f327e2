package io.millrace.source.mongodb;

import io.millrace.model.change.Position;
import io.millrace.source.debezium.Bookmark;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/**
 * What a bookmark holds beside its position, which is a cluster time and so all that resuming takes.
 *
 * @param lastEvent the cluster time of an event that was read, by which the oplog is known again; 0 if there was none
 * @param arrivals as {@link Arrivals} has them
 */
record Trail(long lastEvent, Map<String, Long> arrivals) {
    static Trail of(Bookmark bookmark) {
        return JsonMapper.shared().readValue(bookmark.token(), Trail.class);
    }

    Bookmark at(Position position) {
        return new Bookmark(position, JsonMapper.shared().writeValueAsString(this));
    }
}
