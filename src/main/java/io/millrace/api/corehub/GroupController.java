package io.millrace.api.corehub;

import io.millrace.security.AuditNote;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.Group;
import io.millrace.service.orchestration.GroupService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag(name = "Orchestration")
@RestController
@RequestMapping("/pipelines/{pipelineId}/config/groups")
class GroupController {
    private final PipelineService pipelines;
    private final GroupService groups;

    GroupController(PipelineService pipelines, GroupService groups) {
        this.pipelines = pipelines;
        this.groups = groups;
    }

    @Operation(summary = "List the groups")
    @RequiresPermission(Permission.VIEW)
    @GetMapping
    List<GroupView> listGroups(@PathVariable String pipelineId) {
        return groups.of(pipelines.get(pipelineId).id()).all().stream()
                .map(GroupView::of)
                .toList();
    }

    @Operation(summary = "Create a group, or change the one with that groupId or name")
    @RequiresPermission(Permission.MANAGE)
    @PutMapping
    GroupView saveGroup(@RequestBody GroupView request, @PathVariable String pipelineId) {
        Group saved = groups.save(
                pipelineId, new Group(request.groupId(), request.name(), request.description(), request.color()));
        AuditNote.about("group: " + saved.name());
        return GroupView.of(saved);
    }

    @Operation(summary = "Move entities into a group, each by id or name")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/{groupId}/assign")
    Map<String, String> assignToGroup(
            @RequestBody String[] entities, @PathVariable String pipelineId, @PathVariable String groupId) {
        List<String> named = Arrays.stream(entities).map(String::valueOf).toList();
        AuditNote.about("entities: " + String.join(", ", named));
        groups.assign(pipelineId, groupId, named);
        return Map.of();
    }

    @Operation(summary = "Delete a group; its entities return to the default one")
    @RequiresPermission(Permission.MANAGE)
    @DeleteMapping("/{groupId}")
    Map<String, String> deleteGroup(@PathVariable String pipelineId, @PathVariable String groupId) {
        groups.delete(pipelineId, groupId);
        return Map.of();
    }

    record GroupView(String groupId, String name, String description, String color) {
        static GroupView of(Group group) {
            return new GroupView(group.id(), group.name(), group.description(), group.color());
        }
    }
}
