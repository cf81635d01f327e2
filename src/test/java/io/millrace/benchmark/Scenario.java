package io.millrace.benchmark;

import java.util.List;

/** @param byDefault whether it runs when none is named */
record Scenario(String name, boolean byDefault, List<Goal> goals) {

    Scenario(String name, Goal... goals) {
        this(name, true, List.of(goals));
    }

    List<Job> jobs() {
        return goals.stream().flatMap(goal -> goal.jobs().stream()).distinct().toList();
    }

    static List<Scenario> choose(List<Scenario> all, List<String> names) {
        List<String> known = all.stream().map(Scenario::name).toList();
        if (!known.containsAll(names)) {
            throw new IllegalArgumentException("Asked for " + names + ", but the scenarios are " + known);
        }
        return all.stream()
                .filter(scenario -> names.isEmpty() ? scenario.byDefault : names.contains(scenario.name))
                .toList();
    }
}
