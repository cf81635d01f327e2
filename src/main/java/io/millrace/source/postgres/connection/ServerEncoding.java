package io.millrace.source.postgres.connection;

import com.google.common.base.Utf8;
import com.google.common.collect.Iterables;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Converts text from a database's encoding into UTF-8. Rows are requested unconverted, because one value without a
 * UTF-8 form would make the server fail the stream at that record for ever. The server still defines the conversion: it
 * is queried once for each character that occurs. Several threads may use this class.
 */
public final class ServerEncoding {
    /** {@link #utf8Length} returns this for a text that has no UTF-8 form. */
    public static final int NOT_CONVERTIBLE = -1;

    public static final ServerEncoding UTF8 = new ServerEncoding("UTF8", question -> List.of());

    private static final String CONVERT = """
            SELECT pg_catalog.convert(pg_catalog.decode(code, 'hex'), pg_catalog.getdatabaseencoding(), 'UTF8')
            FROM pg_catalog.unnest(?::text[]) WITH ORDINALITY AS asked (code, place) ORDER BY place
            """;

    private static final int CHARACTERS_PER_QUERY = 500;
    private static final byte[] UNTRANSLATABLE = {};

    private final String name;
    private final boolean isUtf8;
    private final boolean isSqlAscii;
    private final boolean isMultibyte;
    private final QueryRunner sessions;

    /** The key is a character's bytes in the database's encoding, packed into a number. */
    private final Map<Integer, byte[]> utf8Forms = new ConcurrentHashMap<>();

    ServerEncoding(String name, QueryRunner sessions) {
        this.name = name;
        this.sessions = sessions;
        isUtf8 = name.equals("UTF8");
        isSqlAscii = name.equals("SQL_ASCII");
        isMultibyte = name.startsWith("EUC_");
    }

    boolean isUtf8() {
        return isUtf8;
    }

    public boolean isAlreadyUtf8(byte[] text, int start, int end) {
        if (isUtf8) {
            return true;
        }
        if (isSqlAscii) {
            return Utf8.isWellFormed(text, start, end - start);
        }
        for (int at = start; at < end; at++) {
            if (text[at] < 0) {
                return false;
            }
        }
        return true;
    }

    /**
     * Returns the UTF-8 length of a text that needs converting, or {@link #NOT_CONVERTIBLE}. It may query the server.
     */
    public long utf8Length(byte[] text, int start, int end) {
        if (isSqlAscii) {
            return NOT_CONVERTIBLE;
        }
        Set<Integer> unknown = new HashSet<>();
        long length = 0;
        for (int at = start; at < end; at += width(text[at])) {
            if (text[at] >= 0) {
                length++;
                continue;
            }
            byte[] form = at + width(text[at]) > end ? UNTRANSLATABLE : utf8Forms.get(code(text, at));
            if (form == null) {
                unknown.add(code(text, at));
            } else if (form.length == 0) {
                return NOT_CONVERTIBLE;
            } else {
                length += form.length;
            }
        }
        if (unknown.isEmpty()) {
            return length;
        }
        Iterables.partition(unknown, CHARACTERS_PER_QUERY).forEach(this::fetchForms);
        return utf8Length(text, start, end);
    }

    /** @param length what {@link #utf8Length} gave for this text */
    public byte[] toUtf8(byte[] text, int start, int end, int length) {
        byte[] converted = new byte[length];
        int filled = 0;
        for (int at = start; at < end; at += width(text[at])) {
            if (text[at] >= 0) {
                converted[filled++] = text[at];
            } else {
                byte[] form = utf8Forms.getOrDefault(code(text, at), UNTRANSLATABLE);
                System.arraycopy(form, 0, converted, filled, form.length);
                filled += form.length;
            }
        }
        return converted;
    }

    /** The server's error does not say which character failed, so a list that fails is halved. */
    private void fetchForms(List<Integer> codes) {
        String[] hexCodes = codes.stream()
                .map(code -> HexFormat.of().toHexDigits(code).replaceFirst("^(00)+", ""))
                .toArray(String[]::new);
        List<byte[]> answers = sessions.run(session -> {
            try {
                return session.query(CONVERT, row -> row.getBytes(1), (Object) hexCodes);
            } catch (PostgresException failure) {
                if (failure.is(SqlState.UNTRANSLATABLE_CHARACTER) || failure.is(SqlState.INVALID_BYTES)) {
                    return List.of();
                }
                throw failure;
            }
        });
        if (!answers.isEmpty()) {
            for (int i = 0; i < codes.size(); i++) {
                utf8Forms.put(codes.get(i), answers.get(i));
            }
        } else if (codes.size() == 1) {
            utf8Forms.put(codes.get(0), UNTRANSLATABLE);
        } else {
            fetchForms(codes.subList(0, codes.size() / 2));
            fetchForms(codes.subList(codes.size() / 2, codes.size()));
        }
    }

    private int code(byte[] text, int at) {
        int code = 0;
        for (int i = 0; i < width(text[at]); i++) {
            code = code << 8 | (text[at + i] & 0xff);
        }
        return code;
    }

    /** Returns a character's length in bytes. All server encodings but UTF8 and the EUC family are single-byte. */
    private int width(byte first) {
        if (first >= 0 || !isMultibyte) {
            return 1;
        }
        return switch (first & 0xff) {
            case 0x8e -> name.equals("EUC_TW") ? 4 : 2;
            case 0x8f -> 3;
            default -> 2;
        };
    }

    /** Runs one query on a connection other than the one whose text is being converted. */
    @FunctionalInterface
    interface QueryRunner {
        List<byte[]> run(Function<PostgresSession, List<byte[]>> query);
    }
}
