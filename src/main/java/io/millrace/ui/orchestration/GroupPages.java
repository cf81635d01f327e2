package io.millrace.ui.orchestration;

import io.millrace.engine.EntityStatus;
import io.millrace.engine.StatusBoard;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Intent;
import io.millrace.model.pipeline.Intent.WriteMethod;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Needs;
import io.millrace.security.Permission;
import io.millrace.service.SyncCommands;
import io.millrace.service.orchestration.Chains;
import io.millrace.service.orchestration.Group;
import io.millrace.service.orchestration.Grouping;
import io.millrace.service.orchestration.Groups;
import io.millrace.service.orchestration.Links;
import io.millrace.ui.running.Health;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The page that shows groups and chains, and the groups' forms. */
@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/groups")
class GroupPages {
    private static final List<Colour> COLOURS = List.of(
            new Colour("None", Group.NO_COLOR),
            new Colour("Blue", "#3b82f6"),
            new Colour("Teal", "#14b8a6"),
            new Colour("Green", "#65a30d"),
            new Colour("Amber", "#f59e0b"),
            new Colour("Red", "#ef4444"),
            new Colour("Pink", "#ec4899"),
            new Colour("Violet", "#8b5cf6"));

    private final Surroundings surroundings;
    private final Groups groups;
    private final Chains chains;
    private final StatusBoard board;
    private final SyncCommands commands;

    GroupPages(Surroundings surroundings, Groups groups, Chains chains, StatusBoard board, SyncCommands commands) {
        this.surroundings = surroundings;
        this.groups = groups;
        this.chains = chains;
        this.board = board;
        this.commands = commands;
    }

    @Needs(Permission.VIEW)
    @GetMapping
    ModelAndView showGroups(@PathVariable String pipelineId) {
        Frame frame = surroundings.of(pipelineId);
        List<EntityStatus> statuses = board.status(frame.pipeline()).entities();
        Grouping grouping = groups.of(pipelineId);
        Links links = chains.of(pipelineId);
        return new ModelAndView("orchestration/groups")
                .addObject("frame", frame)
                .addObject(
                        "groups",
                        grouping.all().stream()
                                .map(group -> GroupRow.of(
                                        frame,
                                        group,
                                        statuses.stream()
                                                .filter(status -> grouping.groupIdOf(
                                                                status.entity().id())
                                                        .equals(group.id()))
                                                .toList()))
                                .toList())
                .addObject(
                        "chains",
                        statuses.stream()
                                .filter(status ->
                                        !links.after(status.entity().id()).isEmpty())
                                .map(status -> ChainRow.of(frame, status, links))
                                .toList());
    }

    @Needs(Permission.MANAGE)
    @GetMapping("/form")
    ModelAndView groupForm(@PathVariable String pipelineId, @RequestParam(defaultValue = "") String id) {
        Grouping grouping = groups.of(pipelineId);
        Frame frame = surroundings.of(pipelineId);
        Group group = id.isEmpty() ? new Group("", "", "", Group.NO_COLOR) : grouping.get(id);
        return new ModelAndView("orchestration/group-form :: editor")
                .addObject("frame", frame)
                .addObject("group", group)
                .addObject("grouping", grouping)
                .addObject("members", Set.copyOf(memberIds(frame, grouping, group)))
                .addObject("colours", COLOURS)
                .addObject(
                        "ownColour",
                        COLOURS.stream().noneMatch(colour -> colour.value().equals(group.color())));
    }

    @Needs(Permission.MANAGE)
    @PostMapping
    ResponseEntity<Void> saveGroup(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String id,
            @RequestParam(defaultValue = "") String name,
            @RequestParam(defaultValue = "") String description,
            @RequestParam(defaultValue = "") String color,
            @RequestParam(defaultValue = "") List<String> entity,
            HttpServletResponse response) {
        Group saved = groups.saveWith(pipelineId, new Group(id, name, description, color), entity);
        AuditNote.about("group: " + saved.name());
        return Surroundings.done(page(pipelineId), "Saved the group " + saved.name() + ".", response);
    }

    @Needs(Permission.MANAGE)
    @PostMapping("/{groupId}/command")
    ResponseEntity<Void> commandGroup(
            @PathVariable String pipelineId,
            @PathVariable String groupId,
            @RequestParam Command command,
            HttpServletResponse response) {
        Frame frame = surroundings.of(pipelineId);
        Grouping grouping = groups.of(pipelineId);
        Group group = grouping.get(groupId);
        List<String> members = memberIds(frame, grouping, group);
        if (members.isEmpty()) {
            throw Refusal.conflict("The group has no entities.", "Put some in it first.");
        }
        commands.send(pipelineId, members, command.intent());
        return Surroundings.done(page(pipelineId), command.news + " the group " + group.name() + ".", response);
    }

    @Needs(Permission.MANAGE)
    @PostMapping("/{groupId}/delete")
    ResponseEntity<Void> deleteGroup(
            @PathVariable String pipelineId, @PathVariable String groupId, HttpServletResponse response) {
        String name = groups.of(pipelineId).get(groupId).name();
        AuditNote.about("group: " + name);
        groups.delete(pipelineId, groupId);
        return Surroundings.done(page(pipelineId), "Deleted the group " + name + ".", response);
    }

    static String page(String pipelineId) {
        return "/ui/pipelines/" + pipelineId + "/groups";
    }

    private static List<String> memberIds(Frame frame, Grouping grouping, Group group) {
        return grouping.members(frame.pipeline(), group).stream()
                .map(Entity::id)
                .toList();
    }

    private static Health health(EntityStatus status, Frame frame) {
        return Health.of(status.entity(), status.worst(), frame.waits());
    }

    enum Command {
        START("Starting"),
        HOLD("Holding"),
        SNAPSHOT("Copying"),
        REDO("Redoing");

        private final String news;

        Command(String news) {
            this.news = news;
        }

        UnaryOperator<Intent> intent() {
            return switch (this) {
                case START -> intent -> intent.start(null, WriteMethod.AUTOMATIC);
                case HOLD -> Intent::stop;
                case SNAPSHOT -> intent -> intent.copyOnce(WriteMethod.AUTOMATIC);
                case REDO -> intent -> intent.redo(true, WriteMethod.AUTOMATIC);
            };
        }
    }

    record Colour(String name, String value) {}

    /** @param states how many of its entities have each */
    record GroupRow(Group group, String members, Map<Health, Long> states) {
        static GroupRow of(Frame frame, Group group, List<EntityStatus> members) {
            return new GroupRow(
                    group,
                    Frame.listing(members.stream()
                            .map(status -> status.entity().name())
                            .toList()),
                    members.stream()
                            .collect(Collectors.groupingBy(
                                    status -> health(status, frame), TreeMap::new, Collectors.counting())));
        }
    }

    record ChainRow(Entity entity, String after, Health state, String waitingFor) {
        static ChainRow of(Frame frame, EntityStatus status, Links links) {
            String id = status.entity().id();
            return new ChainRow(
                    status.entity(),
                    frame.namesOf(links.after(id)),
                    health(status, frame),
                    Frame.listing(frame.waits().waitingFor(id)));
        }
    }
}
