package io.millrace.source.mysql.value;

import io.millrace.source.mysql.connection.MysqlQuoting;
import io.millrace.source.mysql.connection.MysqlSession;
import io.millrace.util.Bytes;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A legacy character set, as one server converts it. Java's tables differ from the servers' in hundreds of characters,
 * and the servers' differ from each other, so the server is asked for each character once.
 */
public final class ConversionTable implements CharacterSet {
    private static final int NONE = -1;

    /** Only the EUC-JP sets have characters of three bytes, and all of those begin with this byte. */
    private static final int EUC_PLANE = 0x8f;

    /** GB18030 encodes the characters above U+FFFF in sequence, starting at this first byte. */
    private static final int GB_SUPPLEMENTARY = 0x90;

    private final int maxCharacterBytes;

    /** This array maps the bytes of each character of one or two bytes to its code point. */
    private final int[] shortCharacters;

    /** Each entry has a longer character's bytes in its upper half and its code point in the lower. It is sorted. */
    private final long[] longCharacters;

    private ConversionTable(MysqlSession session, String name) {
        maxCharacterBytes = Integer.parseInt(session.queryString(
                "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = ?", name));
        shortCharacters = new int[maxCharacterBytes == 1 ? 1 << 8 : 1 << 16];
        Arrays.fill(shortCharacters, NONE);
        addShort(convert(session, name, range(0, 0xff)));
        if (maxCharacterBytes > 1) {
            addShort(convert(session, name, range(0x80, 0xff), range(0x20, 0xff)));
        }
        longCharacters = switch (maxCharacterBytes) {
            case 3 -> convert(session, name, range(EUC_PLANE, EUC_PLANE), range(0xa1, 0xfe), range(0xa1, 0xfe));
            case 4 -> convert(session, name, range(0x81, 0x84), range('0', '9'), range(0x81, 0xfe), range('0', '9'));
            default -> new long[0];
        };
    }

    public static CharacterSet load(MysqlSession session, String name) {
        return new ConversionTable(session, name);
    }

    /** A byte that begins no character becomes a question mark, as it does in the server. */
    @Override
    public void append(Bytes out, byte[] text, int start, int length) {
        int end = start + length;
        for (int at = start, size; at < end; at += size) {
            size = 1;
            int codePoint = shortCharacters[text[at] & 0xff];
            while (codePoint == NONE && size < maxCharacterBytes && at + size < end) {
                codePoint = find(text, at, ++size);
            }
            if (codePoint == NONE) {
                codePoint = '?';
                size = 1;
            }
            CharacterSets.appendUtf8(out, codePoint);
        }
    }

    private int find(byte[] text, int at, int size) {
        long bytes = PackedValues.bigEndian(text, at, size);
        if (size == 2) {
            return shortCharacters[(int) bytes];
        }
        int found = Arrays.binarySearch(longCharacters, bytes << Integer.SIZE);
        int index = found < 0 ? -found - 1 : found;
        if (index < longCharacters.length && longCharacters[index] >>> Integer.SIZE == bytes) {
            return (int) longCharacters[index];
        }
        return size == 4 ? supplementary(text, at) : NONE;
    }

    private static int supplementary(byte[] text, int at) {
        int number = ((text[at] & 0xff) - GB_SUPPLEMENTARY) * 10 + text[at + 1] - '0';
        number = (number * 126 + (text[at + 2] & 0xff) - 0x81) * 10 + text[at + 3] - '0';
        int codePoint = Character.MIN_SUPPLEMENTARY_CODE_POINT + number;
        return Character.isSupplementaryCodePoint(codePoint) ? codePoint : '?';
    }

    private void addShort(long[] characters) {
        for (long character : characters) {
            shortCharacters[(int) (character >>> Integer.SIZE)] = (int) character;
        }
    }

    /** Tries every sequence with one byte from each range, and returns those that the server reads as one character. */
    private static long[] convert(MysqlSession session, String name, String... ranges) {
        String bytes = IntStream.range(0, ranges.length)
                .mapToObj(i -> "r" + i + ".b")
                .collect(Collectors.joining(", ", "CONCAT(", ")"));
        String from = IntStream.range(0, ranges.length)
                .mapToObj(i -> ranges[i] + " r" + i)
                .collect(Collectors.joining(", "));
        String text = "CONVERT(UNHEX(" + bytes + ") USING " + MysqlQuoting.identifier(name) + ")";
        return session
                .query(
                        "SELECT " + bytes + ", HEX(CONVERT(" + text + " USING utf32)) FROM " + from
                                + " WHERE CHAR_LENGTH(" + text + ") = 1 AND HEX(" + text + ") = " + bytes
                                + " AND LENGTH(CONVERT(" + text + " USING utf32)) = 4",
                        row -> Long.parseLong(row.getString(1), 16) << Integer.SIZE
                                | Long.parseLong(row.getString(2), 16))
                .stream()
                .mapToLong(Long::longValue)
                .sorted()
                .toArray();
    }

    private static String range(int first, int last) {
        return IntStream.rangeClosed(first, last)
                .mapToObj("SELECT '%02X' b"::formatted)
                .collect(Collectors.joining(" UNION ALL ", "(", ")"));
    }
}
