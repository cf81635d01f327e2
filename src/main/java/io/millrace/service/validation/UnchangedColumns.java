package io.millrace.service.validation;

import io.millrace.model.change.Column;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.ColumnTrace;
import io.millrace.model.pipeline.Mapping;
import io.millrace.service.spec.ColumnSpec;
import io.millrace.service.spec.PresentColumns;
import io.millrace.transform.ColumnMapper;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a saved mapping where a draft makes no new choice of columns. Resolving the names again would trust them, and
 * so release the columns that are withheld.
 */
record UnchangedColumns(EntityDraft draft, Mapping saved, TableSchema table) {

    /**
     * Returns the saved mapping if the selection and the keys are those that an export gives for it. An export also
     * names the columns that the mapping has merely not gained, and a document that names them excludes them.
     */
    Optional<Mapping> ifExportedAs(ColumnSpec selection, List<String> keys) {
        PresentColumns present = new PresentColumns(saved);
        boolean dependsOnTrace = !saved.trace().excluded().isEmpty()
                || !selection.equals(ColumnSpec.asSaved(saved))
                || !keys.equals(names(saved.keys()));
        return dependsOnTrace
                        && selection.equals(present.selection())
                        && keys.equals(present.keys())
                        && keepsOut(selection.exclude())
                ? Optional.of(alsoExcluding(selection.exclude()))
                : Optional.empty();
    }

    private Mapping alsoExcluding(List<String> names) {
        ColumnTrace trace = saved.trace().alsoExcluding(names);
        return trace.equals(saved.trace()) ? saved : saved.withTrace(trace);
    }

    /**
     * Returns the saved columns, with the draft's renames and keys, if a document only repeats an exclusion that is in
     * doubt. A document is applied for many reasons, so that is no answer to the doubt.
     */
    Optional<Mapping> ifStillInDoubt(ColumnSpec selection, List<String> keys, List<Column> defaultKey) {
        if (draft.form() != EntityDraft.Form.DOCUMENT
                || selection.columns() != null
                || !repeats(Set.copyOf(selection.exclude()))
                || !isInDoubt()
                || !keepsOut(selection.exclude())) {
            return Optional.empty();
        }
        PresentColumns present = new PresentColumns(saved);
        boolean keepsRenames =
                selection.rename().equals(ColumnSpec.asSaved(saved).rename())
                        || selection.rename().equals(present.selection().rename());
        List<String> keyNames = keys.isEmpty() ? names(defaultKey) : keys;
        boolean keepsKeys = keyNames.equals(names(saved.keys())) || keyNames.equals(present.keys());
        ColumnResolver changes = new ColumnResolver(
                new ColumnSpec(null, List.of(), keepsRenames ? ColumnSpec.ALL.rename() : selection.rename()),
                keepsKeys ? List.of() : keys);
        Mapping changed = (draft.table().pattern() ? changes.narrowedTo(table) : changes).applyTo(table, defaultKey);
        return Optional.of(new Mapping(
                        saved.tableId(),
                        saved.selection(),
                        saved.listed(),
                        keepsRenames ? saved.renames() : changed.renames(),
                        keepsKeys ? saved.keys() : changed.keys())
                .withTrace(saved.lastTrace()));
    }

    /** A trace may exclude more names than the user gave, so fewer names are a change only if a document gave all. */
    private boolean repeats(Set<String> exclude) {
        Set<String> traced = saved.trace().excluded().keySet();
        return !exclude.isEmpty()
                && (draft.lastExclusions().contains(exclude)
                        || (traced.containsAll(exclude)
                                && !draft.lastExclusions().contains(traced)));
    }

    /** A document is often applied right after a migration, which the trace has then not seen yet. */
    private boolean isInDoubt() {
        ColumnTrace trace = saved.trace();
        return trace.trust().requested()
                || !trace.withheld().isEmpty()
                || trace.at(table).awaitsLog()
                || !trace.after(table).withheld().isEmpty();
    }

    private boolean keepsOut(List<String> exclude) {
        List<String> unwritten = names(new ColumnMapper(saved, table).unwritten());
        return exclude.stream().allMatch(name -> table.column(name).isEmpty() || unwritten.contains(name));
    }

    static List<String> names(List<Column> columns) {
        return columns.stream().map(Column::name).toList();
    }
}
