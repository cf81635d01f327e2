package io.millrace.engine.copy;

import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.TableFit;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Setting;
import io.millrace.redis.NoteCipher;
import io.millrace.redis.Progress.Bookmark;
import io.millrace.redis.TargetSession;
import io.millrace.source.Snapshot;
import io.millrace.source.SortKey;
import io.millrace.util.Sha256;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Writes and reads the bookmarks of one stream's copy. They are encrypted, since a key may be an excluded value. */
public final class Bookmarks {
    private final SortKey sortKey;
    private final List<Integer> keyCells;
    private final String form;
    private final NoteCipher cipher;

    private Bookmarks(SortKey sortKey, TableSchema schema, String form, NoteCipher cipher) {
        this.sortKey = sortKey;
        keyCells = sortKey.columns().stream().map(schema.columns()::indexOf).toList();
        this.form = form;
        this.cipher = cipher;
    }

    /**
     * Returns whether the log can bring the rows that the route has sent up to date. A checkpoint in the store lags, so
     * it cannot say which rows those are.
     */
    public static boolean suit(RoutePart routePart, TargetSession session) {
        return routePart.destination().isStream()
                && routePart.needsLog()
                && !routePart.embeds()
                && routePart.route().allowedOperations().containsAll(EnumSet.allOf(Operation.class))
                && session.account().exactlyOnce();
    }

    /**
     * Returns nothing if the copy could not go on after an interruption.
     *
     * @param schema the columns that are read
     * @param columnIds those of the copy's record
     */
    static Optional<Bookmarks> of(
            CopyRequest request, Snapshot.TableCopy copy, TableSchema schema, Map<String, Integer> columnIds) {
        RoutePart routePart = request.routePart();
        if (!request.plan().hasRows() || !suit(routePart, request.session())) {
            return Optional.empty();
        }
        return copy.sortKeyWithin(TableFit.keyColumns(routePart.shapeOf(schema)))
                .map(sortKey -> {
                    String form = JsonMapper.shared()
                            .writeValueAsString(List.of(
                                    copy.table().schema().sourceId(),
                                    copy.table().schema().columns(),
                                    copy.table().details(),
                                    sortKey.columns(),
                                    new TreeMap<>(columnIds),
                                    routePart.destination().streamKey(),
                                    routePart.destination().settings().get(Setting.LAYOUT)));
                    return new Bookmarks(
                            sortKey,
                            schema,
                            Base64.getEncoder().encodeToString(Sha256.of(form)),
                            request.session().cipher());
                });
    }

    SortKey sortKey() {
        return sortKey;
    }

    /** Returns null if the row's key has no certain place in the order. */
    @Nullable
    Bookmark after(Row last, long rowsRead, Position cut) {
        List<String> key = keyCells.stream().map(last::text).toList();
        if (!keyCells.stream().allMatch(last::hasValue) || sortKey.rankOf(key).isEmpty()) {
            return null;
        }
        return new Bookmark(
                cut, cipher.sealText(JsonMapper.shared().writeValueAsString(new Bound(form, rowsRead, key))));
    }

    /** Returns nothing for a bookmark from under other columns, another order or another stream. */
    Optional<Bound> open(Bookmark bookmark) {
        return cipher.openText(bookmark.sealedBound())
                .map(text -> JsonMapper.shared().readValue(text, Bound.class))
                .filter(bound -> bound.form().equals(form));
    }

    /**
     * The end of what a copy has sent. The component names are stored as JSON.
     *
     * @param form a digest of what must stay the same for the copy to go on
     * @param rows how many rows the copy has read
     * @param key the key of the last of them
     */
    record Bound(String form, long rows, List<String> key) {}
}
