package io.millrace.service.orchestration;

import java.util.List;

/** A pipeline's groups, chains and schedules, with entities and groups by name, so that it fits another installation. */
public record OrchestrationSpec(List<Group> groups, List<Chain> chains, List<Schedule> schedules) {

    public static final OrchestrationSpec NONE = new OrchestrationSpec(List.of(), List.of(), List.of());

    /** @param color empty for none */
    public record Group(String name, String description, String color, List<String> entities) {}
}
