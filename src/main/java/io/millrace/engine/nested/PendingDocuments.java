package io.millrace.engine.nested;

import io.millrace.model.change.Change;
import io.millrace.model.change.Operation;
import io.millrace.model.change.Row;
import io.millrace.model.change.Transaction;
import io.millrace.redis.CommandBuffer;
import io.millrace.redis.NoteCache;
import io.millrace.redis.RowNotes;
import io.millrace.source.RowFinder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * What some changes ask of one route: first those to its own table, in the log's order and with the log's values, which
 * outputs rely on; then an update of each other document that they touch. Any number of those comes out page by page.
 */
public final class PendingDocuments implements AutoCloseable {
    private static final int ROUNDS_PER_PAGE = 4;

    private final NestedRoute nest;
    private final EmbedTree tree;
    private final Change last;
    private final ParentResolver climb;
    private final Set<Transaction> transactions;
    private final List<Noted> noted = new ArrayList<>();
    private final List<Due> due = new ArrayList<>();

    /**
     * Throws {@link DocumentsOutdatedException} if the changes do not tell which documents they touch. It does not ask the source yet.
     *
     * @param changes at least one, to any of the entity's tables
     * @param notes gives the entity's notes on a topic
     * @param recall reads the notes that are wanted from Redis
     */
    public PendingDocuments(
            NestedRoute nest,
            List<Change> changes,
            Set<Operation> allowed,
            Function<String, RowNotes> notes,
            Consumer<NoteCache> recall,
            Path scratch) {
        this.nest = nest;
        tree = nest.tree();
        last = changes.get(changes.size() - 1);
        transactions = changes.stream().map(Change::transaction).collect(Collectors.toSet());
        climb = new ParentResolver(tree, scratch);
        try {
            changes.stream()
                    .filter(change ->
                            change.schema().name().equals(tree.root().name()) && allowed.contains(change.operation()))
                    .forEach(this::addOwn);
            tree.all().forEach(node -> addEmbedded(node, changes, notes));
            findOldParents(recall);
        } catch (RuntimeException failure) {
            climb.close();
            throw failure;
        }
    }

    public boolean isDone() {
        return due.isEmpty() && climb.isDone();
    }

    /** Changes to whole documents, a few megabytes at most. There may be none although it is not done. */
    public List<Change> nextPage() {
        RowFinder finder = nest.source().finder(transactions);
        List<Change> page = new ArrayList<>();
        for (int round = 0; round < ROUNDS_PER_PAGE && !isDone(); round++) {
            if (due.size() < DocumentBuilder.MAX_BATCH) {
                climb.next(DocumentBuilder.MAX_BATCH - due.size(), finder).forEach(this::addRefresh);
            }
            build(complete(), finder, page);
            if (page.stream().mapToLong(Change::byteSize).sum() >= DocumentBuilder.ENOUGH_BYTES) {
                break;
            }
        }
        return page;
    }

    /** A document of the last page as the source has it now, its own row included; {@link Row#NONE} if that is gone. */
    public Row rebuild(Row document) {
        Row root = nest.fetch(List.of(tree.rootCells().of(document))).get(0);
        return root.isPresent()
                ? nest.documents()
                        .build(List.of(root), nest.source().finder(transactions))
                        .documents()
                        .get(0)
                : root;
    }

    /** For the batch that has the last page. */
    public void note(CommandBuffer out) {
        noted.forEach(each -> each.parentage().note((key, note) -> each.notes().set(key, note, out)));
    }

    /** For a batch that runs only once every page has succeeded. */
    public void trim(CommandBuffer out) {
        for (Noted each : noted) {
            each.parentage()
                    .trim(
                            (key, note) -> each.notes().set(key, note, out),
                            key -> each.notes().remove(key, out));
        }
    }

    private void addOwn(Change change) {
        if (change.operation() == Operation.TRUNCATE) {
            // A sweep needs the route to stand just before it, and a backlog counts only as a whole.
            throw DocumentsOutdatedException.because(tree.root().name() + " was truncated.");
        }
        CellSelector cells = CellSelector.ofLogged(tree.root().columns(), change.schema());
        Row after = cells.of(change.after());
        due.add(new Due(change, cells.of(change.before()), after, false));
        climb.skip(tree.key().of(after));
    }

    private void addRefresh(Row key) {
        due.add(new Due(
                last, Row.NONE, tree.key().spread(key, tree.root().columns().size()), true));
    }

    private void addEmbedded(EmbedNode node, List<Change> changes, Function<String, RowNotes> notes) {
        List<EmbeddedChange> moves = changes.stream()
                .filter(change -> change.schema().name().equals(node.table()))
                .map(change -> EmbeddedChange.of(change, node))
                .toList();
        if (node.needsNotes()) {
            noted.add(new Noted(node, notes.apply(ParentNote.topic(node)), new OldParentTracker(node.table(), moves)));
            return;
        }
        for (EmbeddedChange move : moves) {
            climb.start(node, move.oldLink());
            climb.start(node, move.newLink());
        }
    }

    private void findOldParents(Consumer<NoteCache> read) {
        NoteCache recall = new NoteCache();
        noted.forEach(
                each -> each.parentage().wanted().forEach(key -> each.notes().want(key, recall)));
        if (!recall.isEmpty()) {
            read.accept(recall);
        }
        for (Noted each : noted) {
            each.parentage()
                    .follow(key -> each.notes().get(key, recall))
                    .forEach(link -> climb.start(each.node(), link));
        }
    }

    /** Reads what the first rows lack, and returns those that are whole or gone. */
    private List<Due> complete() {
        List<Due> partial = due.stream().filter(Due::isPartial).toList();
        // Rows that were read earlier go first, or large ones would pile up.
        if (!partial.isEmpty() && due.stream().noneMatch(each -> each.wasRead)) {
            List<Row> rows = nest.fetch(partial.stream().map(each -> each.after).toList());
            for (int i = 0; i < rows.size(); i++) {
                partial.get(i).completeFrom(rows.get(i));
            }
        }
        return due.stream().takeWhile(each -> !each.isPartial()).toList();
    }

    private void build(List<Due> ready, RowFinder finder, List<Change> page) {
        List<Row> roots =
                ready.stream().filter(Due::hasRow).map(each -> each.after).toList();
        Iterator<Row> documents =
                nest.documents().build(roots, finder).documents().iterator();
        int done = 0;
        for (Due each : ready) {
            if (each.hasRow() && !documents.hasNext()) {
                break;
            }
            if (each.hasRow()) {
                page.add(change(
                        each.refresh ? Operation.UPDATE : each.cause.operation(), each, each.before, documents.next()));
            } else if (!each.refresh) {
                remove(each, page);
            }
            done++;
        }
        due.subList(0, done).clear();
    }

    /** Also for a row that could not be read: a later change removes or moves it, and no document is better than half of one. */
    private void remove(Due gone, List<Change> page) {
        if (gone.cause.operation() == Operation.DELETE
                || CellSelector.hasValues(tree.key().of(gone.before))) {
            page.add(change(Operation.DELETE, gone, gone.before, Row.NONE));
        }
        if (gone.after.isPresent()) {
            page.add(change(Operation.DELETE, gone, gone.after, Row.NONE));
        }
    }

    private Change change(Operation operation, Due source, Row before, Row document) {
        Row wideBefore = before.isPresent()
                ? tree.rootCells().spread(before, tree.wide().columns().size())
                : before;
        return new Change(
                operation, tree.wide(), source.cause.position(), source.cause.transaction(), wideBefore, document);
    }

    @Override
    public void close() {
        climb.close();
    }

    private record Noted(EmbedNode node, RowNotes notes, OldParentTracker parentage) {}

    /** One document to write or remove, with the columns of the entity's own table. */
    private static final class Due {
        private final Change cause;
        private final Row before;

        /** Whether only something that it embeds has changed. */
        private final boolean refresh;

        private Row after;
        private boolean wasRead;

        Due(Change cause, Row before, Row after, boolean refresh) {
            this.cause = cause;
            this.before = before;
            this.after = after;
            this.refresh = refresh;
        }

        boolean isPartial() {
            return !wasRead && after.hasUnchanged();
        }

        boolean hasRow() {
            return after.isPresent() && !after.hasUnchanged();
        }

        void completeFrom(Row current) {
            wasRead = true;
            if (current.isPresent()) {
                // A refresh's key may be spelled as the embedded row has it: 1.0 for 1.00.
                after = refresh ? current : after.filledFrom(current);
            }
        }
    }
}
