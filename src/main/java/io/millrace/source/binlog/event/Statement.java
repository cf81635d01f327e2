package io.millrace.source.binlog.event;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.change.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A statement that the binlog holds as text. It is not parsed, so no syntax can stop the log: a few keywords tell what
 * it may have done, and to which tables. In doubt it has touched a table, which costs a copy and loses nothing.
 */
public final class Statement {
    private static final int LONGEST = 1 << 18;
    private static final int LOAD_FIELDS = 13;
    private static final Set<String> WRITES =
            Set.of("INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "SELECT", "DO", "WITH", "(");
    private static final Set<String> NOT_COLUMNS = Set.of(
            "INDEX", "KEY", "UNIQUE", "PRIMARY", "CONSTRAINT", "FOREIGN", "FULLTEXT", "SPATIAL", "CHECK", "PARTITION");

    private final String schema;
    private final String sql;
    private final boolean whole;
    private final List<Word> words;

    public enum Kind {
        BEGIN,
        COMMIT,
        ROLLBACK,
        ROLLBACK_TO_SAVEPOINT,
        XA_START,
        XA_END,
        XA_COMMIT,
        XA_ROLLBACK,
        /** It changed rows, and the log does not say which. */
        WRITE,
        TRUNCATE,
        ALTER,
        /** Tables were dropped, renamed or replaced. */
        REPLACE_TABLES,
        DROP_SCHEMA,
        OTHER;

        public boolean endsTransaction() {
            return this == COMMIT || this == ROLLBACK || this == XA_COMMIT || this == XA_ROLLBACK;
        }
    }

    /** @param schema the session's default */
    Statement(String schema, String sql, boolean whole) {
        this.schema = schema;
        this.sql = sql;
        this.whole = whole;
        List<Word> all = Word.split(sql);
        // MariaDB's SET STATEMENT name = value FOR ...
        boolean prefixed = !all.isEmpty() && all.get(0).keyword().equals("SET");
        words = prefixed ? all.subList(all.stream().map(Word::keyword).toList().indexOf("FOR") + 1, all.size()) : all;
    }

    public static Statement of(Event event) {
        ByteBuffer in = event.body();
        Event.skip(in, 8);
        int schemaLength = in.get() & 0xff;
        Event.skip(in, 2);
        Event.skip(in, in.getChar() + (event.type() == Event.EXECUTE_LOAD_QUERY ? LOAD_FIELDS : 0));
        String schema = new String(Event.bytes(in, schemaLength), UTF_8);
        Event.skip(in, 1);
        try {
            byte[] text = event.type() == Event.COMPRESSED_QUERY
                    ? Event.inflate(in, LONGEST)
                    : Event.bytes(in, Math.min(in.remaining(), LONGEST));
            String sql = new String(text, UTF_8);
            // The text is in the client's encoding. Only names matter, and one that is not UTF-8 is most likely this.
            boolean whole = event.isWhole() && text.length < LONGEST;
            return new Statement(schema, sql.contains("\ufffd") ? new String(text, ISO_8859_1) : sql, whole);
        } catch (IOException damaged) {
            throw new UncheckedIOException(damaged);
        }
    }

    public Kind kind() {
        String second = keyword(1);
        return switch (keyword(0)) {
            case "BEGIN" -> Kind.BEGIN;
            case "COMMIT" -> Kind.COMMIT;
            case "ROLLBACK" -> second.isEmpty() ? Kind.ROLLBACK : Kind.ROLLBACK_TO_SAVEPOINT;
            case "XA" ->
                switch (second) {
                    case "START" -> Kind.XA_START;
                    case "END" -> Kind.XA_END;
                    case "COMMIT" -> Kind.XA_COMMIT;
                    case "ROLLBACK" -> Kind.XA_ROLLBACK;
                    default -> Kind.OTHER;
                };
            case "TRUNCATE" -> Kind.TRUNCATE;
            case "ALTER" -> Set.of("TABLE", "ONLINE", "IGNORE").contains(second) ? Kind.ALTER : Kind.OTHER;
            case "RENAME" -> second.startsWith("TABLE") ? Kind.REPLACE_TABLES : Kind.OTHER;
            case "DROP" -> dropKind(second);
            case "CREATE" -> second.equals("OR") ? dropKind(keyword(3)) : Kind.OTHER;
            default -> WRITES.contains(keyword(0)) ? Kind.WRITE : Kind.OTHER;
        };
    }

    /** The id in an XA statement, which the server always spells the same way. */
    public String xid() {
        return sql.substring(sql.indexOf('\''));
    }

    /** The table that a TRUNCATE or an ALTER is about. */
    public TableName subject() {
        int at = 1;
        while (keyword(0).equals("ALTER") && Set.of("ONLINE", "IGNORE").contains(keyword(at))) {
            at++;
        }
        at += keyword(at).equals("TABLE") ? 1 : 0;
        at += keyword(at).equals("IF") ? 2 : 0;
        return tableAt(at);
    }

    public boolean mentions(TableName table) {
        for (int at = 0; at < words.size(); at++) {
            TableName named = tableAt(at);
            if (!keyword(at - 1).equals(".")
                    && named.schema().equalsIgnoreCase(table.schema())
                    && named.name().equalsIgnoreCase(table.name())) {
                return true;
            }
        }
        return !whole;
    }

    public boolean mentionsSchema(String name) {
        return !whole || words.stream().anyMatch(word -> word.text().equalsIgnoreCase(name));
    }

    public boolean ranIn(String name) {
        return schema.equalsIgnoreCase(name);
    }

    /** Whether an ALTER trades rows with, or takes the place of, another table that it mentions. */
    public boolean movesRows() {
        return has("EXCHANGE", "PARTITION")
                || has("CONVERT", "PARTITION")
                || has("CONVERT", "TABLE")
                || clauses().stream()
                        .anyMatch(clause -> clause.get(0).keyword().equals("RENAME")
                                && clause.size() > 1
                                && !Set.of("COLUMN", "INDEX", "KEY")
                                        .contains(clause.get(1).keyword()));
    }

    /** Whether an ALTER may add or remove rows of its subject, or changes the foreign keys that can. */
    public boolean changesRows() {
        return has("DROP", "PARTITION")
                || has("TRUNCATE", "PARTITION")
                || has("DISCARD")
                || has("IMPORT")
                || has("IGNORE", "TABLE")
                || has("CONVERT", "TO")
                || has("DROP", "FOREIGN")
                || has("DROP", "CONSTRAINT")
                || (has("REFERENCES") && (has("CASCADE") || has("SET", "NULL")));
    }

    /** The words of an ALTER's clauses that define columns. Among them is each column whose values may have changed. */
    public Set<String> redefinedNames() {
        Set<String> names = new HashSet<>();
        for (List<Word> clause : clauses()) {
            String second = clause.size() > 1 ? clause.get(1).keyword() : "";
            if (Set.of("ADD", "MODIFY", "CHANGE", "RENAME")
                            .contains(clause.get(0).keyword())
                    && !NOT_COLUMNS.contains(second)) {
                clause.stream()
                        .takeWhile(word -> !word.keyword().equals("AFTER") || word.equals(clause.get(1)))
                        .forEach(word -> names.add(word.text()));
            }
        }
        return names;
    }

    private static Kind dropKind(String what) {
        return switch (what) {
            case "TABLE", "TABLES" -> Kind.REPLACE_TABLES;
            case "DATABASE", "SCHEMA" -> Kind.DROP_SCHEMA;
            default -> Kind.OTHER;
        };
    }

    /** Each begins at its verb, and ends at a comma outside parentheses. */
    private List<List<Word>> clauses() {
        List<List<Word>> clauses = new ArrayList<>();
        List<Word> clause = null;
        int depth = 0;
        for (Word word : words) {
            depth += word.keyword().equals("(") ? 1 : word.keyword().equals(")") ? -1 : 0;
            if (depth == 0 && word.keyword().equals(",")) {
                clause = null;
            } else if (clause != null) {
                clause.add(word);
            } else if (Set.of("ADD", "MODIFY", "CHANGE", "RENAME").contains(word.keyword())) {
                clause = new ArrayList<>(List.of(word));
                clauses.add(clause);
            }
        }
        return clauses;
    }

    private boolean has(String first, String second) {
        for (int at = 0; at < words.size(); at++) {
            if (keyword(at).equals(first) && keyword(at + 1).equals(second)) {
                return true;
            }
        }
        return false;
    }

    private boolean has(String keyword) {
        return words.stream().anyMatch(word -> word.keyword().equals(keyword));
    }

    private TableName tableAt(int at) {
        return keyword(at + 1).equals(".")
                ? new TableName(word(at).text(), word(at + 2).text())
                : new TableName(schema, word(at).text());
    }

    private String keyword(int at) {
        return word(at).keyword();
    }

    private Word word(int at) {
        return at >= 0 && at < words.size() ? words.get(at) : Word.NONE;
    }
}
