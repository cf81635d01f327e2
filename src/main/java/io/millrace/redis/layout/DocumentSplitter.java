package io.millrace.redis.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.change.MemberSelection;
import io.millrace.model.change.Row;
import io.millrace.model.change.RowShape;
import io.millrace.redis.format.Resp;
import io.millrace.util.Bytes;
import io.millrace.util.JsonStrings;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Splits a document, which is a compact JSON object in one cell, into its members without decoding their values. */
final class DocumentSplitter {
    private static final int ROOM_FOR_HEADERS = 1 << 10;
    private static final String ESCAPED = "\"\\/bfnrt";
    private static final String UNESCAPED = "\"\\/\b\f\n\r\t";

    private final RowShape.Field field;
    private final Set<String> taken;
    private final String conflictPrefix;
    private WeakReference<@Nullable Parsed> last = new WeakReference<>(null);

    private DocumentSplitter(RowShape.Field field, Set<String> taken) {
        this.field = field;
        this.taken = taken;
        conflictPrefix = field.name() + ".";
    }

    /** Returns a splitter for the document among the fields, or null if there is none. */
    static @Nullable DocumentSplitter among(List<RowShape.Field> fields, List<String> reserved) {
        Set<String> taken = new HashSet<>(reserved);
        fields.stream().filter(field -> !field.column().spreads()).forEach(field -> taken.add(field.name()));
        return fields.stream()
                .filter(field -> field.column().spreads())
                .findFirst()
                .map(field -> new DocumentSplitter(field, taken))
                .orElse(null);
    }

    int room(Row row) {
        return row.length(field.cell()) + ROOM_FOR_HEADERS;
    }

    int pairCount(Row row, byte @Nullable [] forNull) {
        int pairs = 0;
        for (Member member : members(row)) {
            pairs += forNull != null || !member.isNull() ? 1 : 0;
        }
        return pairs;
    }

    void pairs(Row row, byte @Nullable [] forNull, Bytes out) {
        for (Member member : members(row)) {
            if (!member.isNull()) {
                member.bulk(member.bulkName(out));
            } else if (forNull != null) {
                member.bulkName(out).append(forNull);
            }
        }
    }

    /** @param empty the size of {@code out} when the object had no member yet */
    void jsonMembers(Row row, int empty, Bytes out) {
        for (Member member : members(row)) {
            member.json(out.size() > empty ? out.append(',') : out);
        }
    }

    /** Returns the names of the members that are null, or the document's own name if the log did not send it. */
    List<String> missing(Row row, ColumnFields.Gap gap) {
        if (gap == ColumnFields.Gap.UNCHANGED) {
            return row.isUnchanged(field.cell()) ? List.of(field.name()) : List.of();
        }
        return members(row).stream().filter(Member::isNull).map(Member::name).toList();
    }

    /**
     * Caches the last row's members, which are needed several times. A weak reference lets a large row go with its
     * batch.
     */
    @SuppressWarnings("ReferenceEquality")
    private List<Member> members(Row row) {
        Parsed parsed = last.get();
        if (parsed == null || parsed.row() != row) {
            parsed = new Parsed(row, parse(row));
            last = new WeakReference<>(parsed);
        }
        return parsed.members();
    }

    private List<Member> parse(Row row) {
        List<Member> members = new ArrayList<>();
        byte[] data = row.data();
        int closing = row.start(field.cell()) + row.length(field.cell()) - 1;
        for (int at = row.start(field.cell()) + 1; at < closing; ) {
            int colon = endOfString(data, at);
            int end = endOfValue(data, colon + 1);
            Bytes unescaped = new Bytes(colon - at);
            unescape(data, at, colon, unescaped);
            String name = unescaped.toString();
            if (field.members().has(name)) {
                members.add(new Member(nameInRedis(name), data, colon + 1, end));
            }
            at = end + 1;
        }
        return members;
    }

    /** Prefixes a member's name if another field has it, so that a document's author cannot forge that field. */
    private String nameInRedis(String name) {
        MemberSelection members = field.members();
        String renamed = members.renames().get(name);
        if (renamed != null) {
            return taken.contains(renamed) ? conflictPrefix + renamed : renamed;
        }
        return taken.contains(name) || members.renames().containsValue(name) || name.startsWith(conflictPrefix)
                ? conflictPrefix + name
                : name;
    }

    private static int endOfString(byte[] data, int start) {
        int at = start + 1;
        while (data[at] != '"') {
            at += data[at] == '\\' ? 2 : 1;
        }
        return at + 1;
    }

    private static int endOfValue(byte[] data, int start) {
        int at = start;
        for (int depth = 0; depth > 0 || (data[at] != ',' && data[at] != '}'); ) {
            switch (data[at]) {
                case '{', '[' -> depth++;
                case '}', ']' -> depth--;
                default -> {}
            }
            at = data[at] == '"' ? endOfString(data, at) : at + 1;
        }
        return at;
    }

    /**
     * Unescapes a JSON string, whose range includes the quotes. Only control characters are escaped by their number.
     */
    private static void unescape(byte[] data, int start, int end, Bytes out) {
        int plain = start + 1;
        for (int at = plain; at < end - 1; ) {
            if (data[at] != '\\') {
                at++;
                continue;
            }
            out.append(data, plain, at - plain);
            if (data[at + 1] == 'u') {
                out.append((byte) Integer.parseInt(new String(data, at + 2, 4, UTF_8), 16));
                at += 6;
            } else {
                out.append(UNESCAPED.charAt(ESCAPED.indexOf(data[at + 1])));
                at += 2;
            }
            plain = at;
        }
        out.append(data, plain, end - 1 - plain);
    }

    private record Parsed(Row row, List<Member> members) {}

    /** A member's name, and the range that holds its value as JSON. */
    private record Member(String name, byte[] data, int start, int end) {
        boolean isNull() {
            return data[start] == 'n';
        }

        Bytes bulkName(Bytes out) {
            Resp.bulk(out, name.getBytes(UTF_8));
            return out;
        }

        /** Writes a string without its quotes, and any other value as JSON. */
        void bulk(Bytes out) {
            if (data[start] == '"') {
                int opened = Resp.open(out);
                unescape(data, start, end, out);
                Resp.close(out, opened);
            } else {
                Resp.bulk(out, data, start, end - start);
            }
        }

        void json(Bytes out) {
            out.append(JsonStrings.quote(name)).append(':').append(data, start, end - start);
        }
    }
}
