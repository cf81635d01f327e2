package io.millrace.engine.delivery;

import io.millrace.engine.capture.TableWatch;
import io.millrace.engine.nested.EmbeddedTables;
import io.millrace.engine.nested.Outdated;
import io.millrace.engine.route.Assignment;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.Nesting;
import io.millrace.engine.route.TableFit;
import io.millrace.engine.worker.PipelineParts;
import io.millrace.model.change.RowShape;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.Footprint;
import io.millrace.source.TableCheck;
import io.millrace.store.Notifier;
import io.millrace.transform.ColumnMapper;
import java.util.List;
import java.util.Map;

/** What a look at the catalogue means for one route. */
final class TableVerdict {
    private TableVerdict() {}

    static void apply(TableWatch.Result result, RouteRun route, PipelineParts parts) {
        CopyRecord record = result.record();
        if (!record.equals(parts.ledger().record(result.route()))) {
            return;
        }
        route.setTableProblem(null);
        Assignment assignment = route.assignment();
        boolean events = assignment.carriesEvents(record);
        TableCheck check = result.check();
        if (events
                && check instanceof TableCheck.ChangesMissed missed
                && missed.writes().isPresent()) {
            check = missed.writes().get();
        }
        if (check instanceof TableCheck.Gone gone) {
            route.setTableProblem(gone.problem());
        } else if (check instanceof TableCheck.ChangesMissed missed) {
            route.outdateOnceCaughtUp(record.copyId(), new CopyReason(CopyReason.Kind.HISTORY_LOST, missed.reason()));
        } else if (check instanceof TableCheck.Intact intact) {
            RowShape shape = null;
            try {
                shape = assignment.shapeOf(intact.table().schema());
                compare(intact, shape, result.embedded(), record, route, parts);
                route.approve(result);
            } catch (Outdated outdated) {
                route.outdate(record.copyId(), outdated.reason());
            } catch (ProblemException misfit) {
                route.setTableProblem(misfit.problem());
                // A route that appends judges each change by its own columns. Only its fold depends on the key being
                // unique.
                if (!assignment.appends() || (shape != null && !events)) {
                    String explanation = "For a while its mapping did not fit one of its tables. "
                            + misfit.problem().message();
                    route.outdateOnceCaughtUp(
                            record.copyId(), new CopyReason(CopyReason.Kind.HISTORY_LOST, explanation));
                }
            }
        }
    }

    /** Earlier releases wrote key and join columns into their notes in Redis, whether or not the entity writes them. */
    private static boolean notesShowHidden(CopyRecord earlier, Assignment assignment, RowShape shape) {
        Nesting nesting = earlier.nesting();
        return (assignment.destination().notesPlaces(shape)
                        && assignment.destination().hidesKey(shape))
                || (nesting != null
                        && EmbeddedTables.notesShowExcluded(earlier.recipe().mapping(), nesting));
    }

    private static void compare(
            TableCheck.Intact intact,
            RowShape shape,
            List<TableCheck> embedded,
            CopyRecord record,
            RouteRun route,
            PipelineParts parts) {
        Assignment assignment = route.assignment();
        TableFit.require(
                intact.table(), shape, assignment.destination(), parts.source().catalog());
        if (!assignment.recipe().followsSameLog(record.recipe())) {
            return;
        }
        Footprint footprint = Footprint.of(assignment.destination(), shape);
        ColumnMapper mapper =
                new ColumnMapper(assignment.route().mapping(), intact.table().schema());
        boolean rewritten = mapper.usedColumns().stream()
                .anyMatch(column -> intact.rewrittenColumns().contains(column.id()));
        Map<String, Integer> columnIds =
                parts.transforms().withFunctionIds(assignment.route().mapping(), mapper.columnIds());
        boolean changed = rewritten
                || !record.hasColumnsOf(columnIds)
                || (record.columnIds() == null
                        && (mapper.hasReplacedColumn() || notesShowHidden(record, assignment, shape)))
                || !footprint.equals(record.footprint())
                || !assignment.recipe().equals(record.recipe());
        String what = record.hasColumnsOf(
                        parts.transforms().withFunctionIds(assignment.route().mapping(), Map.of()))
                ? "The columns of " + assignment.entity().table() + ", or their mapping, changed."
                : CopyReason.FUNCTIONS_CHANGED;
        if (changed && !assignment.appends()) {
            route.outdate(record.copyId(), new CopyReason(CopyReason.Kind.OUTDATED, what));
            return;
        }
        if (changed) {
            route.alarm()
                    .tell(
                            Notifier.Level.WARNING,
                            what + " New entries have the new form; sync/redo replays the table in it.");
        }
        Nesting copied = record.nesting();
        Nesting nesting = copied == null
                ? null
                : EmbeddedTables.review(
                        assignment.route().mapping(),
                        copied,
                        intact,
                        embedded,
                        parts.source().catalog());
        parts.ledger()
                .amend(
                        assignment.key(),
                        record.copyId(),
                        known -> known.adapted(assignment.recipe(), footprint, intact.baseline(), nesting, columnIds)
                                .settledFor(assignment));
    }
}
