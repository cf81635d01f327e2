package io.millrace.benchmark;

import java.util.List;
import java.util.function.Consumer;

/**
 * A job, and the ways to do it. The others are compared with the first.
 *
 * @param prepare fills the source before each run
 */
record Scenario(String name, Origin origin, Consumer<Bench> prepare, List<Way> ways) {
    private static final String MILLRACE = "Millrace";
    private static final String LIMIT = "redis-cli --pipe";
    private static final String DEBEZIUM = "Debezium";

    private static final List<Scenario> ALL = List.of(
            new Scenario(
                    "snapshot-hashes",
                    Origin.POSTGRESQL,
                    Bench::fillTable,
                    List.of(
                            new Way(MILLRACE, bench -> MillraceRuns.snapshot(bench, "redis", new Hashes())),
                            new Way(LIMIT, bench -> PipeRuns.load(bench, new Hashes())))),
            new Scenario(
                    "snapshot-shaped",
                    Origin.POSTGRESQL,
                    Bench::fillTable,
                    List.of(new Way(
                            MILLRACE,
                            bench -> MillraceRuns.snapshot(bench, "redis", ShapedOrders.ENTITY, new ShapedOrders())))),
            new Scenario(
                    "snapshot-stream",
                    Origin.POSTGRESQL,
                    Bench::fillTable,
                    List.of(
                            new Way(
                                    MILLRACE,
                                    bench -> MillraceRuns.snapshot(bench, "redis-streams", new FlatStream(true))),
                            new Way(LIMIT, bench -> PipeRuns.load(bench, new FlatStream(true))),
                            new Way(DEBEZIUM, DebeziumRuns::snapshot))),
            new Scenario(
                    "backlog-stream",
                    Origin.POSTGRESQL,
                    bench -> {},
                    List.of(
                            new Way(
                                    MILLRACE,
                                    bench -> MillraceRuns.backlog(bench, "redis-streams", new FlatStream(false))),
                            new Way(LIMIT, bench -> PipeRuns.load(bench, new FlatStream(false))),
                            new Way(DEBEZIUM, DebeziumRuns::backlog))),
            new Scenario(
                    "mysql-backlog",
                    Origin.MYSQL,
                    bench -> {},
                    List.of(
                            new Way(
                                    MILLRACE,
                                    bench -> MillraceRuns.backlog(bench, "redis-streams", new FlatStream(false))),
                            new Way(DEBEZIUM, DebeziumRuns::backlog))));

    record Way(String name, Run run) {}

    interface Run {
        /** Fails unless Redis ends up with the right data. */
        Measurement measure(Bench bench) throws Exception;
    }

    static List<Scenario> named(List<String> names) {
        List<String> known = ALL.stream().map(Scenario::name).toList();
        if (!known.containsAll(names)) {
            throw new IllegalArgumentException("Asked for " + names + ", but the scenarios are " + known);
        }
        return ALL.stream()
                .filter(scenario -> names.isEmpty() || names.contains(scenario.name()))
                .toList();
    }
}
