package io.millrace.ui.orchestration;

import io.millrace.model.pipeline.Command;
import io.millrace.model.pipeline.DesiredState.WriteMethod;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.problem.Refusal;
import io.millrace.model.status.EntityStatus;
import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.StatusService;
import io.millrace.service.orchestration.ChainGraph;
import io.millrace.service.orchestration.ChainService;
import io.millrace.service.orchestration.CommandService;
import io.millrace.service.orchestration.Group;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.orchestration.GroupService;
import io.millrace.service.orchestration.Selection;
import io.millrace.ui.Flash;
import io.millrace.ui.orchestration.PipelineFrames.PipelineFrame;
import io.millrace.ui.running.Health;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** Shows a pipeline's groups and chains, and handles the groups' forms and commands. */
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

    private final PipelineFrames frames;
    private final GroupService groups;
    private final ChainService chains;
    private final StatusService statuses;
    private final CommandService commands;

    GroupPages(
            PipelineFrames frames,
            GroupService groups,
            ChainService chains,
            StatusService statuses,
            CommandService commands) {
        this.frames = frames;
        this.groups = groups;
        this.chains = chains;
        this.statuses = statuses;
        this.commands = commands;
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping
    ModelAndView showGroups(@PathVariable String pipelineId) {
        PipelineFrame frame = frames.of(pipelineId);
        List<EntityStatus> entities = statuses.status(frame.pipeline()).entities();
        GroupMembership membership = groups.of(pipelineId);
        ChainGraph links = chains.of(pipelineId);
        return new ModelAndView("orchestration/groups")
                .addObject("frame", frame)
                .addObject(
                        "groups",
                        membership.all().stream()
                                .map(group -> GroupRow.of(
                                        frame,
                                        group,
                                        entities.stream()
                                                .filter(status -> membership
                                                        .groupIdOf(
                                                                status.entity().id())
                                                        .equals(group.id()))
                                                .toList()))
                                .toList())
                .addObject(
                        "chains",
                        entities.stream()
                                .filter(status ->
                                        !links.after(status.entity().id()).isEmpty())
                                .map(status -> ChainRow.of(frame, status, links))
                                .toList());
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/form")
    ModelAndView groupForm(@PathVariable String pipelineId, @RequestParam(defaultValue = "") String id) {
        GroupMembership membership = groups.of(pipelineId);
        PipelineFrame frame = frames.of(pipelineId);
        Group group = id.isEmpty() ? new Group("", "", "", Group.NO_COLOR) : membership.get(id);
        return new ModelAndView("orchestration/group-form :: editor")
                .addObject("frame", frame)
                .addObject("group", group)
                .addObject("membership", membership)
                .addObject("members", Set.copyOf(memberIds(frame, membership, group)))
                .addObject("colours", COLOURS)
                .addObject(
                        "ownColour",
                        COLOURS.stream().noneMatch(colour -> colour.value().equals(group.color())));
    }

    @RequiresPermission(Permission.MANAGE)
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
        return Flash.redirect(page(pipelineId), "Saved the group " + saved.name() + ".", response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/{groupId}/command")
    ResponseEntity<Void> commandGroup(
            @PathVariable String pipelineId,
            @PathVariable String groupId,
            @RequestParam("command") CommandButton button,
            HttpServletResponse response) {
        Group group = groups.of(pipelineId).get(groupId);
        if (commands.send(pipelineId, button.command(), new Selection.Groups(List.of(groupId)))
                        .entities()
                == 0) {
            throw Refusal.conflict("The group has no entities.", "Put some in it first.");
        }
        return Flash.redirect(page(pipelineId), button.progress + " the group " + group.name() + ".", response);
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/{groupId}/delete")
    ResponseEntity<Void> deleteGroup(
            @PathVariable String pipelineId, @PathVariable String groupId, HttpServletResponse response) {
        String name = groups.of(pipelineId).get(groupId).name();
        AuditNote.about("group: " + name);
        groups.delete(pipelineId, groupId);
        return Flash.redirect(page(pipelineId), "Deleted the group " + name + ".", response);
    }

    static String page(String pipelineId) {
        return "/ui/pipelines/" + pipelineId + "/groups";
    }

    private static List<String> memberIds(PipelineFrame frame, GroupMembership membership, Group group) {
        return membership.members(frame.pipeline(), group).stream()
                .map(Entity::id)
                .toList();
    }

    private static Health health(EntityStatus status, PipelineFrame frame) {
        return Health.of(status.entity(), status.worst(), frame.holdReasons());
    }

    enum CommandButton {
        START("Starting"),
        HOLD("Holding"),
        SNAPSHOT("Copying"),
        REDO("Redoing");

        private final String progress;

        CommandButton(String progress) {
            this.progress = progress;
        }

        Command command() {
            return switch (this) {
                case START -> new Command.Start();
                case HOLD -> new Command.Hold();
                case SNAPSHOT -> new Command.CopyOnce(WriteMethod.AUTOMATIC);
                case REDO -> new Command.Redo(true, WriteMethod.AUTOMATIC);
            };
        }
    }

    record Colour(String name, String value) {}

    /** @param states how many of its entities have each */
    record GroupRow(Group group, String members, Map<Health, Long> states) {
        static GroupRow of(PipelineFrame frame, Group group, List<EntityStatus> members) {
            return new GroupRow(
                    group,
                    PipelineFrame.listing(members.stream()
                            .map(status -> status.entity().name())
                            .toList()),
                    members.stream()
                            .collect(Collectors.groupingBy(
                                    status -> health(status, frame), TreeMap::new, Collectors.counting())));
        }
    }

    record ChainRow(Entity entity, String after, Health state, String waitingFor) {
        static ChainRow of(PipelineFrame frame, EntityStatus status, ChainGraph links) {
            String id = status.entity().id();
            return new ChainRow(
                    status.entity(),
                    frame.namesOf(links.after(id)),
                    health(status, frame),
                    PipelineFrame.listing(frame.holdReasons().waitingFor(id)));
        }
    }
}
