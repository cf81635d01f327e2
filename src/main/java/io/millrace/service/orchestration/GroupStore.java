package io.millrace.service.orchestration;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Reads and writes the tables {@code entity_groups} and {@code group_members}. */
@Component
final class GroupStore {

    private final JdbcClient jdbc;

    GroupStore(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    GroupMembership read(String pipelineId) {
        Map<String, Group> groups = new HashMap<>();
        Map<String, String> groupIds = new HashMap<>();
        // A single statement reads both tables, so that no entity appears in a group that has just been deleted.
        jdbc.sql("""
                        SELECT g.*, m.entity_id FROM entity_groups g
                        LEFT JOIN group_members m ON m.pipeline_id = g.pipeline_id AND m.group_id = g.id
                        WHERE g.pipeline_id = ?""").param(pipelineId).query(row -> {
            String id = row.getString("id");
            groups.put(id, new Group(id, row.getString("name"), row.getString("description"), row.getString("color")));
            String entityId = row.getString("entity_id");
            if (entityId != null) {
                groupIds.put(entityId, id);
            }
        });
        List<Group> byName = groups.values().stream()
                .sorted(Comparator.comparing(Group::name))
                .toList();
        return new GroupMembership(byName, groupIds);
    }

    void save(String pipelineId, Group group) {
        jdbc.sql("""
                        INSERT INTO entity_groups (pipeline_id, id, name, description, color) VALUES (?, ?, ?, ?, ?)
                        ON CONFLICT (pipeline_id, id)
                        DO UPDATE SET name = excluded.name, description = excluded.description, color = excluded.color""")
                .params(pipelineId, group.id(), group.name(), group.description(), group.color())
                .update();
    }

    void delete(String pipelineId, String groupId) {
        jdbc.sql("DELETE FROM entity_groups WHERE pipeline_id = ? AND id = ?")
                .params(pipelineId, groupId)
                .update();
    }

    void move(String pipelineId, String entityId, String groupId) {
        jdbc.sql("DELETE FROM group_members WHERE pipeline_id = ? AND entity_id = ?")
                .params(pipelineId, entityId)
                .update();
        if (!groupId.equals(Group.DEFAULT.id())) {
            jdbc.sql("INSERT INTO group_members (pipeline_id, entity_id, group_id) VALUES (?, ?, ?)")
                    .params(pipelineId, entityId, groupId)
                    .update();
        }
    }
}
