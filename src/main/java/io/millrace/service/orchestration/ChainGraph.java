package io.millrace.service.orchestration;

import io.millrace.model.problem.Refusal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A pipeline's chains, as a graph of entity ids.
 *
 * @param byEntity for each chained entity, its predecessors
 */
public record ChainGraph(Map<String, Set<String>> byEntity) {

    private static final int MAX_CYCLE_SHOWN = 20;

    public Set<String> after(String entityId) {
        return byEntity.getOrDefault(entityId, Set.of());
    }

    ChainGraph with(String entityId, Set<String> after) {
        Map<String, Set<String>> changed = new HashMap<>(byEntity);
        changed.put(entityId, after);
        changed.values().removeIf(Set::isEmpty);
        return new ChainGraph(changed);
    }

    /** Returns the inverse graph: for each predecessor, the entities that wait directly for it. */
    Map<String, List<String>> followers() {
        Map<String, List<String>> followers = new HashMap<>();
        byEntity.forEach((entity, after) -> after.forEach(earlier ->
                followers.computeIfAbsent(earlier, id -> new ArrayList<>()).add(entity)));
        return followers;
    }

    /** Returns the chained entities in topological order. Those in or behind a cycle are left out. */
    List<String> inOrder() {
        Map<String, List<String>> followers = followers();
        Map<String, Integer> placedBefore = new HashMap<>();
        Deque<String> ready = new ArrayDeque<>(followers.keySet());
        ready.removeIf(byEntity::containsKey);
        List<String> order = new ArrayList<>();
        while (!ready.isEmpty()) {
            for (String follower : followers.getOrDefault(ready.pop(), List.of())) {
                if (placedBefore.merge(follower, 1, Integer::sum)
                        == after(follower).size()) {
                    order.add(follower);
                    ready.add(follower);
                }
            }
        }
        return order;
    }

    void refuseCycles(UnaryOperator<String> nameOf) {
        Set<String> stuck = new HashSet<>(byEntity.keySet());
        inOrder().forEach(stuck::remove);
        if (stuck.isEmpty()) {
            return;
        }
        // Each remaining entity has a predecessor that also remains, so following predecessors must lead into a cycle.
        Set<String> walked = new LinkedHashSet<>();
        String at = stuck.iterator().next();
        while (walked.add(at)) {
            at = after(at).stream().filter(stuck::contains).findFirst().orElseThrow();
        }
        List<String> cycle = new ArrayList<>(walked);
        cycle.subList(0, cycle.indexOf(at)).clear();
        cycle.add(at);
        throw Refusal.invalid(
                "The chains would form a cycle, in which no entity could start: "
                        + cycle.stream()
                                .limit(MAX_CYCLE_SHOWN)
                                .map(id -> Refusal.quote(nameOf.apply(id)))
                                .collect(Collectors.joining(" after "))
                        + (cycle.size() > MAX_CYCLE_SHOWN ? " and so on." : "."),
                "Remove one of these links.");
    }
}
