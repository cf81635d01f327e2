package io.millrace.chaos;

import java.util.function.Consumer;

/**
 * Something that goes wrong.
 *
 * @param weight how often it comes, compared with the others
 * @param callsForCopy whether it begins a round of its own, so that it cannot wipe out what earlier faults did
 * @param strike returns only once the fault has struck, and leaves the servers working
 */
record Fault(String name, int weight, boolean callsForCopy, Consumer<Stage> strike) {
    Fault(String name, int weight, Consumer<Stage> strike) {
        this(name, weight, false, strike);
    }
}
