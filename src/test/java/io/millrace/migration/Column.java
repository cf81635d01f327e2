package io.millrace.migration;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/** One column through all its names and types. Two columns are the same only if they are the same object. */
final class Column {
    /** PostgreSQL stores a text of twice this length outside the row, and leaves it out of updates that do not change it. */
    private static final int LARGE_BYTES = 1500;

    /** Every text that is written to this column contains it, so the oracle finds a leak under any field or key. */
    final String token;

    /** The name of its enum or composite type, where those have names. */
    final String typeName;

    /** The labels of an enum, or the attributes of a composite type. */
    final List<String> members = new ArrayList<>(List.of("red", "green"));

    String name;
    ColumnType type;

    enum ColumnType {
        INT,
        BIGINT,
        DECIMAL,
        VARCHAR,
        TEXT,
        ENUM,
        COMPOSITE,
        /** Only the revision has it, so that it is never withheld for an excluded column's sake. */
        SMALLINT;

        boolean isNumeric() {
            return this == INT || this == BIGINT || this == DECIMAL;
        }

        /** The types to which every value of this one can be converted. */
        List<ColumnType> successors() {
            return switch (this) {
                case INT -> List.of(BIGINT, DECIMAL, VARCHAR);
                case BIGINT -> List.of(INT, DECIMAL, TEXT);
                case DECIMAL -> List.of(INT, VARCHAR);
                case ENUM, SMALLINT -> List.of(VARCHAR);
                case VARCHAR, TEXT, COMPOSITE -> List.of(TEXT);
            };
        }
    }

    Column(String id, String name, ColumnType type) {
        token = "~" + id + "~";
        typeName = id + "_type";
        this.name = name;
        this.type = type;
    }

    /** A value as an SQL literal, never NULL. */
    String literal(Random random) {
        int number = random.nextInt(100);
        return switch (type) {
            case SMALLINT, INT, BIGINT -> Integer.toString(number);
            case DECIMAL -> number + ".25";
            case VARCHAR -> quote(token + number);
            case TEXT -> quote(token + (number < 10 ? large(random) : number));
            case ENUM -> quote(members.get(number % members.size()));
            case COMPOSITE ->
                quote(members.stream().map(attribute -> token + number).collect(Collectors.joining(",", "(", ")")));
        };
    }

    /** The texts of this test have neither quotes nor backslashes. */
    static String quote(String text) {
        return "'" + text + "'";
    }

    private static String large(Random random) {
        byte[] bytes = new byte[LARGE_BYTES];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
