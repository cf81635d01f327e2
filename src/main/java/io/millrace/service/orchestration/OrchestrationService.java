package io.millrace.service.orchestration;

import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.spec.Refusals;
import io.millrace.store.PipelineStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.stereotype.Service;

/** Reads and replaces a pipeline's whole {@link OrchestrationSpec}, for pipelines as code. */
@Service
public final class OrchestrationService {

    private final PipelineStore pipelines;
    private final GroupStore groups;
    private final ChainStore chains;
    private final ScheduleStore scheduleStore;
    private final ScheduleService schedules;

    OrchestrationService(
            PipelineStore pipelines,
            GroupStore groups,
            ChainStore chains,
            ScheduleStore scheduleStore,
            ScheduleService schedules) {
        this.pipelines = pipelines;
        this.groups = groups;
        this.chains = chains;
        this.scheduleStore = scheduleStore;
        this.schedules = schedules;
    }

    public OrchestrationSpec read(Pipeline pipeline) {
        List<Schedule> stored = scheduleStore.read(pipeline.id()).stream()
                .map(StoredSchedule::schedule)
                .toList();
        return new ById(groups.read(pipeline.id()), chains.read(pipeline.id()), stored).byName(pipeline);
    }

    /** Refuses what {@link #replace} would, and returns what {@link #read} would give after it. It stores nothing. */
    public OrchestrationSpec check(Pipeline proposed, OrchestrationSpec wanted) {
        return resolve(proposed, wanted).byName(proposed);
    }

    /**
     * Replaces all groups, chains and schedules. Those that keep their names keep their ids, and their last and next
     * runs.
     */
    public void replace(String pipelineId, OrchestrationSpec wanted) {
        pipelines.update(pipelineId, pipeline -> {
            ById resolved = resolve(pipeline, wanted);
            replaceGroups(pipeline, resolved.membership());
            ChainGraph before = chains.read(pipelineId);
            for (Entity entity : pipeline.entities()) {
                Set<String> after = resolved.links().after(entity.id());
                if (!after.equals(before.after(entity.id()))) {
                    chains.save(pipelineId, entity.id(), after);
                }
            }
            replaceSchedules(pipelineId, resolved.schedules());
            return pipeline;
        });
    }

    private void replaceGroups(Pipeline pipeline, GroupMembership wanted) {
        GroupMembership before = groups.read(pipeline.id());
        wanted.own().stream()
                .filter(group -> !before.own().contains(group))
                .forEach(group -> groups.save(pipeline.id(), group));
        for (Entity entity : pipeline.entities()) {
            if (!wanted.groupIdOf(entity.id()).equals(before.groupIdOf(entity.id()))) {
                groups.move(pipeline.id(), entity.id(), wanted.groupIdOf(entity.id()));
            }
        }
        before.own().stream()
                .filter(group -> wanted.named(group.name()).isEmpty())
                .forEach(group -> groups.delete(pipeline.id(), group.id()));
    }

    private void replaceSchedules(String pipelineId, List<Schedule> wanted) {
        List<StoredSchedule> gone = new ArrayList<>(scheduleStore.read(pipelineId));
        for (Schedule schedule : wanted) {
            StoredSchedule old = ScheduleService.named(gone, schedule.name()).orElse(null);
            gone.remove(old);
            schedules.write(pipelineId, old, schedule);
        }
        gone.forEach(stored -> scheduleStore.delete(pipelineId, stored.id()));
    }

    /** Every refusal becomes one of invalid input, since a missing entity is here a mistake in the document. */
    private ById resolve(Pipeline pipeline, OrchestrationSpec wanted) {
        EntityIndex index = new EntityIndex(pipeline, Fix.of("Name one of the document's 'entities'."));
        GroupMembership present = groups.read(pipeline.id());
        Refusals refusals = new Refusals();
        try {
            GroupMembership membership = refusals.attempt(() -> resolveGroups(index, present, wanted.groups()))
                    .orElseGet(() -> namesOnly(wanted.groups()));
            Optional<ChainGraph> links = refusals.attempt(() -> resolveChains(index, wanted.chains()));
            Optional<List<Schedule>> checked =
                    refusals.attempt(() -> resolveSchedules(index, membership, wanted.schedules()));
            refusals.throwIfAny();
            return new ById(membership, links.orElseThrow(), checked.orElseThrow());
        } catch (ProblemException refused) {
            throw Refusals.asInvalidInput(refused);
        }
    }

    /** Stands in for groups that were refused, so that a schedule for one of them is not refused as well. */
    private static GroupMembership namesOnly(List<OrchestrationSpec.Group> wanted) {
        return new GroupMembership(
                wanted.stream()
                        .map(draft -> draft.name().strip())
                        .map(name -> new Group(name, name, "", Group.NO_COLOR))
                        .toList(),
                Map.of());
    }

    private static List<Schedule> resolveSchedules(
            EntityIndex index, GroupMembership membership, List<Schedule> wanted) {
        ScheduleService.checkCount(wanted.size());
        Map<String, Schedule> byName = new TreeMap<>();
        Refusals.forEach("schedules", wanted, draft -> {
            Schedule schedule = ScheduleService.checked(draft, index, membership);
            if (byName.put(schedule.name(), schedule) != null) {
                throw ScheduleService.nameTaken(schedule);
            }
        });
        return List.copyOf(byName.values());
    }

    private static GroupMembership resolveGroups(
            EntityIndex index, GroupMembership present, List<OrchestrationSpec.Group> wanted) {
        GroupService.checkCount(wanted.size());
        Map<String, Group> byName = new TreeMap<>();
        Map<String, String> groupIds = new HashMap<>();
        Refusals.forEach("groups", wanted, draft -> {
            String id = GroupService.idFor(present, draft.name());
            Refusals.checkAll(
                    () -> addGroup(byName, GroupService.checked(id, draft.name(), draft.description(), draft.color())),
                    () -> Refusals.forEach(
                            "entities", draft.entities(), name -> addMember(groupIds, index.get(name), id)));
        });
        return new GroupMembership(List.copyOf(byName.values()), groupIds);
    }

    private static void addGroup(Map<String, Group> byName, Group group) {
        if (group.isDefault()) {
            throw GroupService.defaultIsFixed();
        }
        if (byName.put(group.name(), group) != null) {
            throw Refusal.invalid("Two groups are named " + Refusal.quote(group.name()) + ".", "Merge them.");
        }
    }

    private static void addMember(Map<String, String> groupIds, Entity entity, String groupId) {
        if (!groupIds.computeIfAbsent(entity.id(), absent -> groupId).equals(groupId)) {
            throw Refusal.invalid(
                    "The entity " + Refusal.quote(entity.name()) + " is in two groups.", "Leave it in one of them.");
        }
    }

    private static ChainGraph resolveChains(EntityIndex index, List<Chain> wanted) {
        Map<String, Set<String>> byEntity = new HashMap<>();
        Refusals.forEach("chains", wanted, chain -> {
            Set<String> after = ChainService.earlierIds(index, chain);
            if (byEntity.put(index.get(chain.entity()).id(), after) != null) {
                throw Refusal.invalid(
                        "The entity " + Refusal.quote(chain.entity()) + " has two chains.",
                        "List all that it comes after in one.");
            }
        });
        ChainGraph links = new ChainGraph(byEntity);
        links.refuseCycles(id -> index.get(id).name());
        return links;
    }

    private record ById(GroupMembership membership, ChainGraph links, List<Schedule> schedules) {

        OrchestrationSpec byName(Pipeline pipeline) {
            Map<String, Long> uses =
                    pipeline.entities().stream().collect(Collectors.groupingBy(Entity::name, Collectors.counting()));
            // An entity that shares its name with another is written as its id.
            Map<String, String> names = pipeline.entities().stream()
                    .collect(Collectors.toMap(
                            Entity::id,
                            entity -> uses.getOrDefault(entity.name(), 0L) > 1 ? entity.id() : entity.name()));
            return new OrchestrationSpec(
                    membership.own().stream()
                            .map(group -> new OrchestrationSpec.Group(
                                    group.name(),
                                    group.description(),
                                    group.color().equals(Group.NO_COLOR) ? "" : group.color(),
                                    named(
                                            membership.members(pipeline, group).stream()
                                                    .map(Entity::id)
                                                    .toList(),
                                            names)))
                            .toList(),
                    links.byEntity().entrySet().stream()
                            .map(link -> new Chain(
                                    names.getOrDefault(link.getKey(), link.getKey()), named(link.getValue(), names)))
                            .sorted(Comparator.comparing(Chain::entity))
                            .toList(),
                    schedules.stream()
                            .map(schedule -> schedule.on(
                                    schedule.group().isEmpty()
                                            ? ""
                                            : membership.get(schedule.group()).name(),
                                    named(schedule.entities(), names)))
                            .toList());
        }

        private static List<String> named(Collection<String> ids, Map<String, String> names) {
            return ids.stream().map(id -> names.getOrDefault(id, id)).sorted().toList();
        }
    }
}
