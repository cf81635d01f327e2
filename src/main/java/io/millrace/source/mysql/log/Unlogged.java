package io.millrace.source.mysql.log;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.source.mysql.binlog.Alteration;
import io.millrace.source.mysql.binlog.Statement;
import io.millrace.source.mysql.catalog.Cascade;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Notes what the log mentions without giving the rows, so that the next check reports those tables. Each {@code how} follows
 * the table's name in a sentence.
 */
final class Unlogged {
    private final Memory memory;
    private final Supplier<Followed> followed;

    Unlogged(Memory memory, Supplier<Followed> followed) {
        this.memory = memory;
        this.followed = followed;
    }

    /** Committed writes may be lacking. */
    void missed(Predicate<TableName> tables, String how, Position at) {
        note(Note.Kind.MISSED, tables, how, at);
    }

    void missed(TableName table, String how, Position at) {
        if (followed.get().tables().contains(table)) {
            memory.note(new Note(table, Note.Kind.MISSED, table + " " + how), at);
        }
    }

    /** Rows came or went without being written. */
    void unwritten(Predicate<TableName> tables, String how, Position at) {
        note(Note.Kind.UNWRITTEN, tables, how, at);
    }

    void unknownEvent(int type, boolean inTransaction, Position at) {
        note(
                inTransaction ? Note.Kind.MISSED : Note.Kind.STRAY_EVENT,
                table -> true,
                "may have been changed by an event of the type " + type + ", which cannot be read.",
                at);
    }

    void cascaded(Cascade cascade, Position at) {
        memory.note(
                new Note(cascade.child(), Note.Kind.CASCADED, cascade.ancestor().toString()), at);
    }

    /** Triggers, views, functions and foreign keys can take it to tables that it does not name. */
    void wrote(Statement statement, Position at) {
        missed(
                table -> statement.mayHaveWrittenTo(table.schema()),
                "may have been changed by a session whose binlog_format is not ROW.",
                at);
        followed.get().cascades().stream()
                .filter(cascade -> statement.mayHaveWrittenTo(cascade.ancestor().schema()))
                .forEach(cascade -> cascaded(cascade, at));
    }

    void altered(Statement statement, Position at) {
        TableName subject = followed.get().spelled(statement.subject());
        Alteration alteration = statement.alteration();
        if (alteration.movesRows()) {
            unwritten(statement::mentions, "was renamed, or traded rows with another table.", at);
        } else if (alteration.changesRows()) {
            unwritten(subject::equals, "was altered in a way that can change its rows unlogged.", at);
        }
        if (followed.get().tables().contains(subject)) {
            alteration.redefinedNames().forEach(name -> memory.note(new Note(subject, Note.Kind.REDEFINED, name), at));
        }
    }

    private void note(Note.Kind kind, Predicate<TableName> tables, String how, Position at) {
        for (TableName table : followed.get().tables()) {
            if (tables.test(table)) {
                memory.note(new Note(table, kind, table + " " + how), at);
            }
        }
    }
}
