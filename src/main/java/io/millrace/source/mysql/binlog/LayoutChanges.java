package io.millrace.source.mysql.binlog;

import io.millrace.model.change.TableName;
import io.millrace.source.mysql.connection.NameCase;
import io.millrace.source.mysql.value.MysqlColumn;
import io.millrace.source.mysql.value.TableLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Works out which columns tables have after a DDL statement. All table names here are folded. */
public final class LayoutChanges {
    private final LoggedStatement statement;
    private final NameCase nameCase;
    private final Function<TableName, TableLayout> before;
    private final boolean jsonIsText;
    private final UnaryOperator<String> schemaCharacterSet;
    private final Map<TableName, TableLayout> after = new HashMap<>();

    /** @param schemaCharacterSet gives a database's default; an empty name if that is not known */
    public LayoutChanges(
            LoggedStatement statement,
            NameCase nameCase,
            Function<TableName, TableLayout> before,
            boolean jsonIsText,
            UnaryOperator<String> schemaCharacterSet) {
        this.statement = statement;
        this.nameCase = nameCase;
        this.before = before;
        this.jsonIsText = jsonIsText;
        this.schemaCharacterSet = schemaCharacterSet;
    }

    public static boolean mayRedefine(LoggedStatement statement, NameCase nameCase, TableName table) {
        return new LayoutChanges(statement, nameCase, any -> TableLayout.UNKNOWN, false, schema -> "")
                .changedLayouts(Set.of(table))
                .containsKey(table);
    }

    /**
     * Returns the tables whose layout may have changed, each with its new layout or {@link TableLayout#UNKNOWN}.
     *
     * @param known the tracked tables, which are needed when the statement does not name all that it changes
     */
    public Map<TableName, TableLayout> changedLayouts(Set<TableName> known) {
        LoggedStatement.Kind kind = statement.kind();
        if (kind == LoggedStatement.Kind.ALTER) {
            alter(nameCase.fold(statement.table()), statement.alteration());
        } else if (kind == LoggedStatement.Kind.CREATE_TABLE || kind == LoggedStatement.Kind.REPLACE_TABLES) {
            SqlTokens tokens = statement.tokens();
            switch (tokens.next().keyword()) {
                case "CREATE" -> create(tokens);
                case "RENAME" -> rename(tokens);
                default -> drop(tokens);
            }
        }
        for (TableName table : known) {
            boolean dropped = kind == LoggedStatement.Kind.DROP_SCHEMA && statement.mentionsSchema(table.schema());
            if (dropped || (kind == LoggedStatement.Kind.REPLACE_TABLES && !statement.isWhole())) {
                after.put(table, TableLayout.UNKNOWN);
            }
        }
        return after;
    }

    private void alter(TableName table, AlterTable alteration) {
        if (!alteration.keepsLayout()) {
            after.put(
                    table,
                    statement.hasStandardTypeNames()
                            ? alteration.applyTo(layoutOf(table), jsonIsText)
                            : TableLayout.UNKNOWN);
        }
        alteration.newName().ifPresent(name -> move(table, nameCase.fold(name)));
    }

    private void rename(SqlTokens tokens) {
        tokens.next();
        tokens.accept("IF", "EXISTS");
        for (SqlTokens pair : tokens.items()) {
            TableName from = table(pair);
            pair.until("TO");
            move(from, table(pair));
        }
    }

    private void move(TableName from, TableName to) {
        TableLayout layout = layoutOf(from);
        after.put(from, TableLayout.UNKNOWN);
        after.put(to, layout);
    }

    private void drop(SqlTokens tokens) {
        tokens.next();
        tokens.accept("IF", "EXISTS");
        tokens.items().forEach(item -> after.put(table(item), TableLayout.UNKNOWN));
    }

    private void create(SqlTokens tokens) {
        tokens.until("TABLE");
        boolean conditional = tokens.accept("IF", "NOT", "EXISTS");
        TableName table = table(tokens);
        if (conditional) {
            // The statement is logged whether or not it made the table.
            if (!layoutOf(table).known()) {
                after.put(table, TableLayout.UNKNOWN);
            }
            return;
        }
        SqlTokens body = tokens.peek().equals("(") ? tokens.group() : tokens;
        after.put(table, body.accept("LIKE") ? layoutOf(table(body)) : defined(table, body, tokens));
    }

    private TableLayout defined(TableName table, SqlTokens definitions, SqlTokens options) {
        if (!statement.isWhole()
                || !statement.hasStandardTypeNames()
                || options.has("SELECT")
                || options.has("VERSIONING")) {
            return TableLayout.UNKNOWN;
        }
        String characterSet = ColumnDefinition.characterSetIn(
                        options.until("PARTITION", "BY").rest())
                .orElseGet(() -> schemaCharacterSet.apply(table.schema()));
        List<MysqlColumn> columns = new ArrayList<>();
        for (SqlTokens definition : definitions.items()) {
            if (!ColumnDefinition.isKeyOrConstraint(definition)) {
                Optional<MysqlColumn> column =
                        ColumnDefinition.read(definition.next().text(), definition, characterSet, jsonIsText);
                if (column.isEmpty()) {
                    return TableLayout.UNKNOWN;
                }
                columns.add(column.get());
            }
        }
        return new TableLayout(columns, characterSet);
    }

    private TableName table(SqlTokens tokens) {
        return nameCase.fold(tokens.table(statement.schema()));
    }

    private TableLayout layoutOf(TableName table) {
        TableLayout changed = after.get(table);
        return changed == null ? before.apply(table) : changed;
    }
}
