package io.millrace.migration;

import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.RedisDeployment;
import io.millrace.migration.Flaw.Kind;
import io.millrace.migration.Migrations.Migration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** One table under test, with its entities: it is migrated in each round, and judged and mended at each rest. */
final class Subject implements AutoCloseable {
    private static final String GAP = "HISTORY_LOST";
    private static final Pattern WITHHELD = Pattern.compile("The columns \\[(.+)] are not written");

    final Table table;
    final Entities entities;
    final Application application;

    private final Migrations migrations;
    private final Oracle oracle;
    private final Report report;

    /** The errors of this rest whose causes have been mended, so that they excuse nothing any more. */
    private final Set<String> mended = new HashSet<>();

    private boolean owesWrites;

    /** For so many more rests, the stream of events may report a gap. The report may come just after the first. */
    private int gapAllowance;

    private List<Flaw> flaws = List.of();

    Subject(Dialect dialect, PipelineClient pipeline, RedisDeployment redis, Report report, int number, long seed) {
        this.report = report;
        Random random = new Random(seed);
        table = new Table(dialect.database(), "t" + number, number % 4 == 1, number % 4 == 2);
        entities = new Entities(pipeline, dialect.schema(), table, new Mapping(table, dialect.identifiesColumns()));
        application = new Application(table, random.nextLong());
        migrations = new Migrations(dialect, entities, application, random);
        oracle = new Oracle(redis, entities, application);
    }

    void create() {
        migrations.createTable();
        entities.save();
        entities.mapping().rested();
        entities.start();
    }

    void migrate() {
        Migration migration = migrations.applyAny();
        report.migrated(migration.name());
        if (migration.mayLoseInserts()) {
            gapAllowance = 2;
        }
    }

    /** What the last {@link #judge} found. */
    List<Flaw> flaws() {
        return flaws;
    }

    /**
     * Looks once at the table at rest. Where the only thing amiss is an error that an entity shows, it mends the cause.
     *
     * @param statuses by entity
     * @return whether the rest is over: all three entities are active, and Redis is right
     */
    boolean judge(Map<String, JsonNode> statuses) {
        Map<String, JsonNode> errors = new TreeMap<>();
        List<Flaw> found = new ArrayList<>();
        for (String entity : entities.names()) {
            JsonNode status = statuses.get(entity);
            String state = status.required("state").asString();
            if (state.equals("ERROR") && !mended.contains(entity + cause(entity, status.required("errorState")))) {
                errors.put(entity, status.required("errorState"));
            } else if (!state.equals("ACTIVE")) {
                found.add(
                        new Flaw(Kind.STUCK, entity + " is in the state " + state + ": " + status.path("errorState")));
            }
        }
        if (found.isEmpty()) {
            found.addAll(compare(errors, withheldBy(statuses.get(entities.mirror()))));
        }
        flaws = found;
        if (!found.isEmpty()) {
            return false;
        }
        if (!errors.isEmpty()) {
            mend(errors);
            return false;
        }
        if (owesWrites) {
            // An entity that was mended must also deliver again.
            application.insert();
            application.work(1);
            owesWrites = false;
            return false;
        }
        table.note("rest");
        report.rested(application.inserts().size());
        oracle.closeRound();
        entities.mapping().rested();
        mended.clear();
        gapAllowance--;
        return true;
    }

    private List<Flaw> compare(Map<String, JsonNode> errors, List<String> withheld) {
        List<Flaw> found = new ArrayList<>();
        JsonNode eventsError = errors.get(entities.events());
        if (eventsError != null && cause(entities.events(), eventsError).equals(GAP) && gapAllowance <= 0) {
            found.add(new Flaw(Kind.STOPPED, eventsError.toString()));
        }
        if (!entities.mapping().streamsMayWait()) {
            errors.values().stream()
                    .filter(error -> error.toString().contains("The entity waits, because") && !owesWrites)
                    .forEach(error -> found.add(new Flaw(Kind.STOPPED, error.toString())));
        }
        oracle.events(eventsError != null).ifPresent(found::add);
        if (!errors.containsKey(entities.changes())) {
            oracle.changes().ifPresent(found::add);
        }
        if (!errors.containsKey(entities.mirror())) {
            oracle.mirror(withheld).ifPresent(found::add);
            oracle.leftovers().ifPresent(found::add);
        }
        oracle.leaks().ifPresent(found::add);
        return found;
    }

    /** Only an entity with exclusions whose table was made again has a reason to withhold a column. */
    private List<String> withheldBy(JsonNode status) {
        Matcher warning =
                WITHHELD.matcher(status.path("errorState").path("message").asString(""));
        return warning.find() && entities.mapping().mayWithhold()
                ? List.of(warning.group(1).split(", "))
                : List.of();
    }

    /** A user skips a gap in the events, and answers any other error by saving a mapping that fits the table. */
    private void mend(Map<String, JsonNode> errors) {
        boolean misfit = false;
        for (Map.Entry<String, JsonNode> error : errors.entrySet()) {
            String entity = error.getKey();
            String cause = cause(entity, error.getValue());
            String message = error.getValue().required("message").asString();
            table.note(entity + " shows " + cause + ": " + message);
            report.showedError(entity.substring(table.name.length() + 1), cause, message);
            mended.add(entity + cause);
            if (entity.equals(entities.events()) && cause.equals(GAP)) {
                oracle.closeEvents();
                entities.skipToNow();
            } else {
                misfit = true;
            }
        }
        if (misfit) {
            entities.save();
        }
        owesWrites = true;
    }

    /** Events that were captured without the column that has become the key are a gap too, and the remedy says to skip them. */
    private String cause(String entity, JsonNode error) {
        boolean lacksNewKey = entity.equals(entities.events())
                && error.required("message")
                        .asString()
                        .startsWith("The next event does not fit the mapping. The key column '" + table.id.name + "'");
        return lacksNewKey ? GAP : error.required("errorType").asString();
    }

    @Override
    public void close() {
        table.close();
    }
}
