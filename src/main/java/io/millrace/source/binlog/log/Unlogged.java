package io.millrace.source.binlog.log;

import io.millrace.change.Position;
import io.millrace.change.TableName;
import io.millrace.source.binlog.catalog.Cascade;
import io.millrace.source.binlog.event.Statement;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Notes what the log mentions without giving the rows, so that the next check has those tables copied again. */
final class Unlogged {
    private final Memory memory;
    private final Supplier<Followed> followed;

    Unlogged(Memory memory, Supplier<Followed> followed) {
        this.memory = memory;
        this.followed = followed;
    }

    /** @param how follows the table's name in a sentence */
    void missed(Predicate<TableName> tables, String how, Position at) {
        Followed now = followed.get();
        for (TableName table : now.tables()) {
            if (tables.test(table)) {
                memory.note(new Note(table, Note.Kind.MISSED, table + " " + how), at);
            }
        }
    }

    void missed(TableName table, String how, Position at) {
        if (followed.get().tables().contains(table)) {
            memory.note(new Note(table, Note.Kind.MISSED, table + " " + how), at);
        }
    }

    void cascaded(Cascade cascade, Position at) {
        memory.note(
                new Note(cascade.child(), Note.Kind.CASCADED, cascade.ancestor().toString()), at);
    }

    /** Triggers, views and functions can take it to tables that it does not name. */
    void wrote(Statement statement, Position at) {
        missed(
                table -> statement.ranIn(table.schema()) || statement.mentionsSchema(table.schema()),
                "may have been changed by a session whose binlog_format is not ROW.",
                at);
    }

    /** @param subject with the name that the catalogue has */
    void altered(Statement statement, TableName subject, Position at) {
        if (statement.movesRows()) {
            missed(statement::mentions, "was renamed, or traded rows with another table.", at);
        } else if (statement.changesRows()) {
            missed(subject, "was altered in a way that can change its rows unlogged.", at);
        } else if (followed.get().tables().contains(subject)) {
            statement.redefinedNames().forEach(name -> memory.note(new Note(subject, Note.Kind.REDEFINED, name), at));
        }
    }
}
