package io.millrace.service.orchestration;

import java.util.List;

/** Makes an entity start only after some others have been copied. Each entity is given by its name or its id. */
public record Chain(String entity, List<String> after) {

    public Chain {
        after = List.copyOf(after);
    }
}
