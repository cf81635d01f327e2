package io.millrace.service.orchestration;

import static io.millrace.model.problem.Fix.action;

import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Names;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.Refusals;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Service;

/** Stores a pipeline's schedules, and finds each by its id or its name. {@link ScheduleRunner} fires them. */
@Service
public final class ScheduleService {

    private static final int MAX_PER_PIPELINE = 200;

    private final ScheduleStore store;
    private final GroupStore groups;
    private final EditTransaction edits;

    ScheduleService(ScheduleStore store, GroupStore groups, EditTransaction edits) {
        this.store = store;
        this.groups = groups;
        this.edits = edits;
    }

    public List<StoredSchedule> of(String pipelineId) {
        return store.read(pipelineId);
    }

    public StoredSchedule get(String pipelineId, String idOrName) {
        List<StoredSchedule> all = store.read(pipelineId);
        return all.stream()
                .filter(stored -> stored.id().equals(idOrName))
                .findFirst()
                .or(() -> named(all, idOrName))
                .orElseThrow(() -> Refusal.notFound(
                        "The pipeline has no schedule with the id or name " + Refusal.quote(idOrName) + ".",
                        Fix.of("{} to see its schedules.", action(Action.LIST_SCHEDULES, pipelineId))));
    }

    public StoredSchedule add(String pipelineId, Schedule draft) {
        return save(pipelineId, null, draft);
    }

    public StoredSchedule replace(String pipelineId, String idOrName, Schedule draft) {
        return save(pipelineId, idOrName, draft);
    }

    public void delete(String pipelineId, String idOrName) {
        edits.run(
                pipelineId,
                pipeline -> store.delete(pipelineId, get(pipelineId, idOrName).id()));
    }

    private StoredSchedule save(String pipelineId, @Nullable String idOrName, Schedule draft) {
        return edits.call(pipelineId, pipeline -> {
            Schedule schedule = checked(draft, new EntityIndex(pipeline), groups.read(pipelineId));
            List<StoredSchedule> all = store.read(pipelineId);
            StoredSchedule old = idOrName == null ? null : get(pipelineId, idOrName);
            if (named(all, schedule.name())
                    .filter(other -> old == null || !other.id().equals(old.id()))
                    .isPresent()) {
                throw nameTaken(schedule);
            }
            checkCount(all.size() + (old == null ? 1 : 0));
            write(pipelineId, old, schedule);
            return get(pipelineId, schedule.name());
        });
    }

    /**
     * Stores a schedule. One that is new, was paused or has new times counts from now; any other keeps a run that is
     * due.
     */
    void write(String pipelineId, @Nullable StoredSchedule old, Schedule schedule) {
        if (old != null && old.schedule().equals(schedule)) {
            return;
        }
        store.deleteEmptied(pipelineId);
        String id = old != null
                ? old.id()
                : Names.newId(candidate -> store.read(pipelineId).stream()
                        .anyMatch(other -> other.id().equals(candidate)));
        Instant nextAt = old != null
                        && !old.schedule().paused()
                        && old.schedule().cron().equals(schedule.cron())
                        && old.schedule().timeZone().equals(schedule.timeZone())
                ? old.nextAt()
                : schedule.times().next(Instant.now());
        store.save(pipelineId, id, schedule, nextAt);
    }

    /**
     * Validates a draft, and returns it as it is stored: with its defaults filled in, and with ids in place of names.
     */
    static Schedule checked(Schedule draft, EntityIndex entities, GroupMembership membership) {
        Refusals.checkAll(
                () -> CronTimes.parse(draft.cron(), ""),
                () -> CronTimes.zone(draft.timeZone().strip()),
                () -> checkGroup(draft, membership),
                () -> checkRepair(draft),
                () -> Refusals.forEach("entities", draft.entities(), entities::get));
        CronTimes times = draft.times();
        String name = draft.name().isBlank()
                ? draft.action().name().toLowerCase(Locale.ROOT) + " at " + times.cron()
                : draft.name().strip();
        return new Schedule(
                Names.checked("name", name),
                times.cron(),
                times.zone().getId(),
                draft.action(),
                draft.group().isEmpty() ? "" : membership.get(draft.group()).id(),
                entities.idsOf(draft.entities()).stream().sorted().toList(),
                draft.repair(),
                draft.paused());
    }

    private static void checkGroup(Schedule draft, GroupMembership membership) {
        if (draft.group().isEmpty()) {
            return;
        }
        if (!draft.entities().isEmpty()) {
            throw Refusal.invalid(
                    "A schedule has both a 'group' and 'entities'.", "Give one, or neither for the whole pipeline.");
        }
        membership.get(draft.group());
    }

    private static void checkRepair(Schedule draft) {
        if (draft.repair() && draft.action() != Schedule.Action.VERIFY) {
            throw Refusal.invalid(
                    "'repair' is set, but the action is " + draft.action() + ".", "Only VERIFY takes it.");
        }
    }

    static Optional<StoredSchedule> named(List<StoredSchedule> all, String name) {
        return all.stream()
                .filter(stored -> stored.schedule().name().equals(name))
                .findFirst();
    }

    static void checkCount(int schedules) {
        if (schedules > MAX_PER_PIPELINE) {
            throw Refusal.invalid(
                    "A pipeline takes at most " + MAX_PER_PIPELINE + " schedules.",
                    "Put entities that share their times in a group, and schedule that.");
        }
    }

    static RuntimeException nameTaken(Schedule schedule) {
        return Refusal.conflict(
                "Another schedule is named " + Refusal.quote(schedule.name()) + ".", "Give this one another 'name'.");
    }
}
