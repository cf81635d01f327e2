package io.millrace.source.mysql.log;

import io.millrace.model.change.Position;
import io.millrace.model.change.TableName;
import io.millrace.source.mysql.binlog.AlterTable;
import io.millrace.source.mysql.binlog.LoggedStatement;
import io.millrace.source.mysql.catalog.Cascade;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Notes what the log mentions without giving the rows, so that the next check reports those tables. Each {@code how} follows
 * the table's name in a sentence.
 */
final class UnloggedChangeDetector {
    private final MysqlSourceState memory;
    private final Supplier<FollowedTables> followed;

    UnloggedChangeDetector(MysqlSourceState memory, Supplier<FollowedTables> followed) {
        this.memory = memory;
        this.followed = followed;
    }

    /** Committed writes may be lacking. */
    void missed(Predicate<TableName> tables, String how, Position at) {
        note(UnloggedChange.Kind.MISSED, tables, how, at);
    }

    void missed(TableName table, String how, Position at) {
        if (followed.get().tables().contains(table)) {
            memory.note(new UnloggedChange(table, UnloggedChange.Kind.MISSED, table + " " + how), at);
        }
    }

    /** Rows came or went without being written. */
    void unwritten(Predicate<TableName> tables, String how, Position at) {
        note(UnloggedChange.Kind.UNWRITTEN, tables, how, at);
    }

    void unknownEvent(int type, boolean inTransaction, Position at) {
        note(
                inTransaction ? UnloggedChange.Kind.MISSED : UnloggedChange.Kind.STRAY_EVENT,
                table -> true,
                "may have been changed by an event of the type " + type + ", which cannot be read.",
                at);
    }

    void cascaded(Cascade cascade, Position at) {
        memory.note(
                new UnloggedChange(
                        cascade.child(),
                        UnloggedChange.Kind.CASCADED,
                        cascade.ancestor().toString()),
                at);
    }

    /** Triggers, views, functions and foreign keys can take it to tables that it does not name. */
    void wrote(LoggedStatement statement, Position at) {
        missed(
                table -> statement.mayHaveWrittenTo(table.schema()),
                "may have been changed by a session whose binlog_format is not ROW.",
                at);
        followed.get().cascades().stream()
                .filter(cascade -> statement.mayHaveWrittenTo(cascade.ancestor().schema()))
                .forEach(cascade -> cascaded(cascade, at));
    }

    void altered(LoggedStatement statement, Position at) {
        TableName subject = followed.get().spelled(statement.subject());
        AlterTable alteration = statement.alteration();
        if (alteration.movesRows()) {
            unwritten(statement::mentions, "was renamed, or traded rows with another table.", at);
        } else if (alteration.changesRows()) {
            unwritten(subject::equals, "was altered in a way that can change its rows unlogged.", at);
        }
        if (followed.get().tables().contains(subject)) {
            alteration
                    .redefinedNames()
                    .forEach(name -> memory.note(new UnloggedChange(subject, UnloggedChange.Kind.REDEFINED, name), at));
        }
    }

    private void note(UnloggedChange.Kind kind, Predicate<TableName> tables, String how, Position at) {
        for (TableName table : followed.get().tables()) {
            if (tables.test(table)) {
                memory.note(new UnloggedChange(table, kind, table + " " + how), at);
            }
        }
    }
}
