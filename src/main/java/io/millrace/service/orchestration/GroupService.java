package io.millrace.service.orchestration;

import io.millrace.model.pipeline.EntityIndex;
import io.millrace.model.pipeline.Names;
import io.millrace.model.problem.Refusal;
import java.util.Collection;
import java.util.Locale;
import java.util.Set;
import org.springframework.stereotype.Service;

/** Creates, changes and deletes a pipeline's groups. Its methods take a group or an entity by id or by name. */
@Service
public final class GroupService {

    private static final int MAX_PER_PIPELINE = 200;

    private final GroupStore store;
    private final ScheduleStore schedules;
    private final EditTransaction edits;

    GroupService(GroupStore store, ScheduleStore schedules, EditTransaction edits) {
        this.store = store;
        this.schedules = schedules;
        this.edits = edits;
    }

    public GroupMembership of(String pipelineId) {
        return store.read(pipelineId);
    }

    /** Saves a group. A draft without an id updates the group of the same name, or creates one. */
    public Group save(String pipelineId, Group draft) {
        return edits.call(pipelineId, pipeline -> save(pipelineId, store.read(pipelineId), draft));
    }

    /**
     * Saves a group so that it has exactly those entities. Unlike {@link #save}, it refuses a new group whose name is
     * taken.
     */
    public Group saveWith(String pipelineId, Group draft, Collection<String> entities) {
        return edits.call(pipelineId, pipeline -> {
            Set<String> wanted = new EntityIndex(pipeline).idsOf(entities);
            GroupMembership membership = store.read(pipelineId);
            if (draft.id().isEmpty() && membership.named(draft.name().strip()).isPresent()) {
                throw taken(draft.name());
            }
            Group group = save(pipelineId, membership, draft);
            membership.members(pipeline, group).stream()
                    .filter(member -> !wanted.contains(member.id()))
                    .forEach(member -> store.move(pipelineId, member.id(), Group.DEFAULT.id()));
            move(pipelineId, membership, wanted, group);
            return group;
        });
    }

    /** Moves entities into the group, out of whichever they were in. */
    public void assign(String pipelineId, String group, Collection<String> entities) {
        edits.run(pipelineId, pipeline -> {
            GroupMembership membership = store.read(pipelineId);
            move(pipelineId, membership, new EntityIndex(pipeline).idsOf(entities), membership.get(group));
        });
    }

    /** Deletes a group, whose entities return to the default group. */
    public void delete(String pipelineId, String group) {
        edits.run(pipelineId, pipeline -> {
            Group found = store.read(pipelineId).get(group);
            if (found.isDefault()) {
                throw defaultIsFixed();
            }
            for (StoredSchedule schedule : schedules.read(pipelineId)) {
                if (schedule.schedule().group().equals(found.id())) {
                    throw Refusal.conflict(
                            "The schedule " + Refusal.quote(schedule.schedule().name()) + " is for this group.",
                            "Change or delete the schedule first.");
                }
            }
            store.delete(pipelineId, found.id());
        });
    }

    private void move(String pipelineId, GroupMembership membership, Set<String> entityIds, Group group) {
        entityIds.stream()
                .filter(id -> !membership.groupIdOf(id).equals(group.id()))
                .forEach(id -> store.move(pipelineId, id, group.id()));
    }

    private Group save(String pipelineId, GroupMembership membership, Group draft) {
        Group group = draft.id().isEmpty()
                ? checked(idFor(membership, draft.name()), draft.name(), draft.description(), draft.color())
                : checked(membership.get(draft.id()).id(), draft.name(), draft.description(), draft.color());
        if (group.equals(Group.DEFAULT)) {
            return group;
        }
        if (group.isDefault()) {
            throw defaultIsFixed();
        }
        if (membership
                .named(group.name())
                .filter(other -> !other.id().equals(group.id()))
                .isPresent()) {
            throw taken(group.name());
        }
        checkCount(membership.own().stream()
                        .filter(other -> !other.id().equals(group.id()))
                        .count()
                + 1);
        store.save(pipelineId, group);
        return group;
    }

    /** Returns the id of the group with this name, or a new id. */
    static String idFor(GroupMembership membership, String name) {
        return membership
                .named(name.strip())
                .map(Group::id)
                .orElseGet(() -> Names.newId(id ->
                        membership.own().stream().anyMatch(group -> group.id().equals(id))));
    }

    static Group checked(String id, String name, String description, String color) {
        String hex = color.strip().toLowerCase(Locale.ROOT).replaceFirst("^#", "");
        if (!hex.matches("|[0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8}")) {
            throw Refusal.invalid(
                    "'color' cannot be " + Refusal.quote(color) + ".",
                    "Give one such as \"#2f80ed\", or leave it out.");
        }
        return new Group(
                id,
                Names.checked("name", name.strip()),
                Names.bounded("description", description),
                hex.isEmpty() ? Group.NO_COLOR : "#" + (hex.length() == 3 ? hex.replaceAll("[0-9a-f]", "$0$0") : hex));
    }

    static void checkCount(long groups) {
        if (groups > MAX_PER_PIPELINE) {
            throw Refusal.invalid("A pipeline takes at most " + MAX_PER_PIPELINE + " groups.", "Merge some of them.");
        }
    }

    static RuntimeException defaultIsFixed() {
        return Refusal.invalid(
                "The default group cannot be changed: it has the entities that are in no other.",
                "Make a group with another name.");
    }

    private static RuntimeException taken(String name) {
        return Refusal.conflict("Another group is named " + Refusal.quote(name) + ".", "Choose another name.");
    }
}
