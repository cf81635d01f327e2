package io.millrace.api.corehub;

import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.service.orchestration.GroupMembership;
import io.millrace.service.validation.EntityDraft;
import io.millrace.service.validation.TableSelector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.PatternMatchUtils;

/**
 * The groups that a request's entities name. One that names none stays where it is.
 *
 * @param groupIds one for each of the request's entities; may be empty
 */
record GroupChoices(List<String> groupIds) {

    static GroupChoices of(List<EntityRequest> entities, GroupMembership grouping) {
        try {
            return new GroupChoices(entities.stream()
                    .map(entity -> entity.groupId().isEmpty()
                            ? ""
                            : grouping.get(entity.groupId()).id())
                    .toList());
        } catch (ProblemException unknown) {
            throw Refusal.invalid(unknown.problem().message(), unknown.problem().remedy());
        }
    }

    /**
     * The entities' ids by group.
     *
     * @param saved first those of the drafts that name a table, in their order; then what the patterns matched
     */
    Map<String, List<String>> members(List<EntityDraft> drafts, List<Entity> saved) {
        Map<String, List<String>> members = new HashMap<>();
        List<Integer> patterns = new ArrayList<>();
        int next = 0;
        for (int draft = 0; draft < drafts.size(); draft++) {
            if (next < saved.size()
                    && saved.get(next).table().equals(drafts.get(draft).table().name())) {
                add(members, draft, saved.get(next++));
            } else {
                patterns.add(draft);
            }
        }
        for (Entity entity : saved.subList(next, saved.size())) {
            patterns.stream()
                    .filter(draft -> matches(drafts.get(draft).table(), entity.table()))
                    .findFirst()
                    .ifPresent(draft -> add(members, draft, entity));
        }
        return members;
    }

    private void add(Map<String, List<String>> members, int draft, Entity entity) {
        if (!groupIds.get(draft).isEmpty()) {
            members.computeIfAbsent(groupIds.get(draft), id -> new ArrayList<>())
                    .add(entity.id());
        }
    }

    private static boolean matches(TableSelector pattern, TableName table) {
        return PatternMatchUtils.simpleMatch(pattern.name().schema(), table.schema())
                && PatternMatchUtils.simpleMatch(pattern.name().name(), table.name());
    }
}
