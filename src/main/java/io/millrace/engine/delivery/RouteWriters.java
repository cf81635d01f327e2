package io.millrace.engine.delivery;

import static io.millrace.model.problem.Fix.action;

import io.millrace.engine.capture.ColumnTracker;
import io.millrace.engine.copy.MirrorPass;
import io.millrace.engine.route.CopyReason;
import io.millrace.engine.route.CopyRecord;
import io.millrace.engine.route.RoutePart;
import io.millrace.engine.route.RowShaper;
import io.millrace.engine.route.RowWriter;
import io.millrace.engine.worker.PipelineContext;
import io.millrace.model.change.Change;
import io.millrace.model.change.RowShape;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.redis.StaleFields;
import io.millrace.redis.TargetSession;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the writer with which a route writes a change, or the reason why the route cannot write it. */
record RouteWriters(PipelineContext context, TargetSession session) {
    sealed interface Choice {
        /** @param change the logged change, or what stands for it under the columns of the route's copy */
        record Write(RouteWriter writer, Change change) implements Choice {}

        record Fail(Problem problem) implements Choice {}

        record Outdate(CopyReason reason) implements Choice {}
    }

    @SuppressWarnings("ReferenceEquality") // A schema is one instance per segment, and this runs for each change.
    Choice choose(RunningRoute route, Change change) {
        RouteWriter known = route.writers().writer();
        if (known != null && known.schema() == change.schema()) {
            return new Choice.Write(known, change);
        }
        MirrorPass pass = route.pass();
        TableSchema copied = pass == null || route.routePart().embeds()
                ? null
                : pass.schemaCovering(change.position()).orElse(null);
        EarlierColumns earlier = route.writers().earlierColumns();
        if (copied == null || earlier == null || earlier.logged() != change.schema()) {
            Choice choice = newWriter(route, change);
            if (choice instanceof Choice.Write || copied == null || copied == change.schema()) {
                return choice;
            }
            earlier = EarlierColumns.of(route.routePart(), change.schema(), copied)
                    .orElse(null);
            if (earlier == null) {
                return new Choice.Outdate(columnsChanged(change.schema()));
            }
            route.writers().setEarlierColumns(earlier);
        }
        return choose(route, earlier.convert(change));
    }

    private Choice newWriter(RunningRoute route, Change change) {
        TableSchema schema = change.schema();
        RoutePart routePart;
        try {
            routePart = ColumnTracker.resolveDoubt(
                    routePartFor(route, schema),
                    route.routePart().route().mapping().trace(),
                    change,
                    context);
        } catch (ProblemException untraced) {
            return new Choice.Fail(untraced.problem());
        }
        try {
            RowShaper shaper = new RowShaper(routePart, schema, context.transforms());
            if (!routePart.appends() && !matchesCopy(routePart, schema, shaper.shape())) {
                return new Choice.Outdate(columnsChanged(schema));
            }
            MirrorPass pass = route.pass();
            StaleFields staleFields = pass == null ? StaleFields.NONE : pass.staleFields();
            RouteWriter writer = new RouteWriter(route, schema, RowWriter.of(routePart, shaper, session, staleFields));
            route.writers().setWriter(writer);
            return new Choice.Write(writer, change);
        } catch (ProblemException mismatch) {
            return explain(routePart, mismatch.problem());
        }
    }

    private static CopyReason columnsChanged(TableSchema schema) {
        return new CopyReason(CopyReason.Kind.OUTDATED, "The columns of " + schema.name() + " changed.");
    }

    private Choice explain(RoutePart routePart, Problem mismatch) {
        if (mismatch.code() == Problem.Code.EXPRESSION) {
            return new Choice.Fail(mismatch);
        }
        if (routePart.carriesEvents(context.syncState().record(routePart.key()))) {
            return new Choice.Fail(new Problem(
                    mismatch.code(),
                    "The next event does not fit the mapping. " + mismatch.message(),
                    Fix.of(
                                    "If the entity began to read that column after the event was made, save the entity as it"
                                            + " was, let it catch up, and then save the change again. That loses no event. If the table changed:")
                            .then(mismatch.fix())
                            .then(
                                    "As a last resort, {}, which skips the waiting events.",
                                    action(Action.REDO_WITHOUT_COPY))));
        }
        // The table may have been corrected since this change. If it has not, the new copy reports the problem.
        return new Choice.Outdate(new CopyReason(CopyReason.Kind.HISTORY_LOST, mismatch.message()));
    }

    /**
     * Returns the part with the mapping to use for changes of this schema. A change that is older than the current
     * mapping may not fit it, and is then written under an earlier mapping that it does fit.
     */
    private RoutePart routePartFor(RunningRoute route, TableSchema schema) {
        RoutePart now = route.routePart();
        List<Mapping> earlier = Stream.concat(
                        Stream.ofNullable(route.writers().earlierMapping()),
                        now.mappingsWithLostKeys(context.syncState().record(now.key())))
                .toList();
        if (earlier.isEmpty() || context.transforms().fits(now.route().mapping(), schema)) {
            return now;
        }
        return earlier.stream()
                .filter(mapping -> context.transforms().fits(mapping, schema))
                .findFirst()
                .map(now::withMapping)
                .orElse(now);
    }

    /**
     * Returns whether the change has the same fields and columns as the route's copy. A mirror writes only the fields
     * that its copy recorded, so that the next copy knows which fields to remove.
     */
    private boolean matchesCopy(RoutePart routePart, TableSchema schema, RowShape shape) {
        CopyRecord record = context.syncState().record(routePart.key());
        Set<String> fields = shape.fields().stream().map(RowShape.Field::name).collect(Collectors.toSet());
        return record != null
                && fields.equals(Set.copyOf(record.footprint().fields()))
                && record.hasColumnsOf(routePart.columnIdsIn(schema));
    }
}
