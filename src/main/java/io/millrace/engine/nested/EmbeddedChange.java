package io.millrace.engine.nested;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;

/**
 * How one change moved an embedded row: its key and its link before and after.
 *
 * @param oldKey {@link Row#NONE} for an insert
 * @param newKey {@link Row#NONE} for a delete
 * @param oldLink reliable only if the link is part of the key
 * @param newLink may have cells that are marked as unchanged
 */
record EmbeddedChange(Position position, Row oldKey, Row newKey, Row oldLink, Row newLink) {

    /** Throws {@link DocumentsOutdatedException} if the change does not tell which row it is about. */
    static EmbeddedChange of(Change change, EmbedNode node) {
        if (change.operation() == Operation.TRUNCATE) {
            throw DocumentsOutdatedException.because("The embedded table " + node.table() + " was truncated.");
        }
        CellSelector key = CellSelector.ofLogged(node.key().columns(node.schema()), change.schema());
        CellSelector link = CellSelector.ofLogged(node.link().columns(node.schema()), change.schema());
        Row before = change.before();
        Row after = change.after();
        if (change.operation() == Operation.UPDATE) {
            after = before.isPresent() ? after.filledFrom(before) : after;
            before = before.isPresent() ? before : after;
        }
        EmbeddedChange embedded =
                new EmbeddedChange(change.position(), key.of(before), key.of(after), link.of(before), link.of(after));
        if (change.operation() != Operation.INSERT && !CellSelector.hasValues(embedded.oldKey)) {
            throw DocumentsOutdatedException.because(
                    "The source logged a change to " + node.table() + " without the row's key.");
        }
        return embedded;
    }
}
