package io.millrace.service.orchestration;

import java.util.List;

/** An entity that starts only once the snapshots of some others are done. Each is given by its name or its id. */
public record Chain(String entity, List<String> after) {

    public Chain {
        after = List.copyOf(after);
    }
}
