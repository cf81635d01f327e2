package io.millrace.source.mysql.catalog;

import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.mysql.connection.MysqlException;
import io.millrace.source.mysql.connection.MysqlQuoting;
import io.millrace.source.mysql.connection.MysqlSession;
import io.millrace.source.mysql.connection.NameCase;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks up the ON DELETE and ON UPDATE rules of foreign keys. */
final class ForeignKeyRules {
    /** A foreign key whose rules the account may not see is assumed to cascade. */
    private static final String ASSUMED_RULES = "ON DELETE CASCADE ON UPDATE CASCADE";

    private final MysqlSession session;
    private final NameCase nameCase;
    private final Map<Constraint, String> listed = new HashMap<>();
    private final Map<TableName, String> definitions = new HashMap<>();

    private record Constraint(TableName table, String name) {}

    ForeignKeyRules(MysqlSession session, Set<TableName> tables) {
        this.session = session;
        nameCase = session.nameCase();
        List<String> schemas = tables.stream().map(TableName::schema).distinct().toList();
        if (!schemas.isEmpty()) {
            session.query(
                    "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE"
                            + " FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA IN "
                            + MysqlQuoting.placeholders(schemas.size()),
                    row -> listed.put(
                            new Constraint(
                                    nameCase.fold(new TableName(row.getString(1), row.getString(2))), row.getString(3)),
                            "ON DELETE " + row.getString(4) + " ON UPDATE " + row.getString(5)),
                    schemas.toArray());
        }
    }

    /** MariaDB lists no rules for an account that may only read, but shows it the table's definition. */
    String of(TableName table, String constraint) {
        String rules = listed.get(new Constraint(nameCase.fold(table), constraint));
        return rules != null
                ? rules
                : definitions
                        .computeIfAbsent(table, this::definition)
                        .lines()
                        .filter(line -> line.strip()
                                .startsWith("CONSTRAINT " + MysqlQuoting.identifier(constraint) + " FOREIGN"))
                        .findFirst()
                        .orElse(ASSUMED_RULES);
    }

    private String definition(TableName table) {
        try {
            return session.query("SHOW CREATE TABLE " + MysqlQuoting.table(table), row -> row.getString(2))
                    .get(0);
        } catch (MysqlException failure) {
            if (failure.problem().code() != Problem.Code.PERMISSION) {
                throw failure;
            }
            return "";
        }
    }
}
