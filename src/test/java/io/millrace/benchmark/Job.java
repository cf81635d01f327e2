package io.millrace.benchmark;

/**
 * One side moving one load. It is measured once, however many scenarios refer to it.
 *
 * @param repeats false if a run gives a median by itself
 */
record Job(String name, Load load, boolean clustered, boolean repeats, Run run) {

    Job(String name, Load load, Run run) {
        this(name, load, false, true, run);
    }

    interface Run {
        /** Fails unless Redis ends up with the right data. */
        Measurement measure(Bench bench) throws Exception;
    }

    Measurement measure(Load moved) throws Exception {
        try (Bench bench = new Bench(moved, clustered)) {
            return run.measure(bench);
        }
    }
}
