package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static io.millrace.source.postgres.PostgresFixture.T;
import static io.millrace.source.postgres.PostgresFixture.statementsOf;
import static io.millrace.source.postgres.PostgresFixture.table;
import static io.millrace.source.postgres.PostgresFixture.tables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.fixture.PostgresServer;
import io.millrace.model.change.TableName;
import io.millrace.model.problem.Problem;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PublicationTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @Test
    void publishingNeverBreaksTheApplicationsWrites() {
        fixture.sql("""
                CREATE TABLE nokey (x int); CREATE TABLE deferred (x int PRIMARY KEY DEFERRABLE);
                CREATE TABLE nothing (x int PRIMARY KEY); ALTER TABLE nothing REPLICA IDENTITY NOTHING;
                CREATE TABLE p (x int) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT;
                ALTER TABLE p REPLICA IDENTITY FULL; CREATE TABLE child () INHERITS (t);
                CREATE UNLOGGED TABLE unlogged (x int PRIMARY KEY); CREATE VIEW seen AS TABLE t
                """);

        Map<TableName, Problem> problems =
                fixture.source.follow(tables("t", "nokey", "deferred", "nothing", "p", "unlogged", "seen", "absent"));

        assertThat(problems).hasSize(7).doesNotContainKey(T);
        assertThat(fixture.published()).containsExactly("t");
        fixture.sql("UPDATE nokey SET x = 2; UPDATE deferred SET x = 2; DELETE FROM p; UPDATE child SET n = 2");

        fixture.sql(statementsOf(problems.get(table("nokey"))), statementsOf(problems.get(table("p"))));
        assertThat(fixture.source.follow(tables("nokey", "p"))).isEmpty();
        assertThat(fixture.published()).containsExactly("nokey", "p");
    }

    @Test
    void aTableThatLosesItsKeyIsUnpublished() {
        fixture.source.follow(tables("t"));
        fixture.sql("ALTER TABLE t DROP CONSTRAINT t_pkey");

        assertThat(fixture.source.follow(tables("t")).get(T).message()).contains("no replica identity");
        fixture.sql("UPDATE t SET n = 1");
    }

    @Test
    void aVirtualColumnInTheReplicaIdentityIsNotPublished() {
        assumeTrue(fixture.database.server().majorVersion() >= 18, "Earlier servers have no virtual columns");
        fixture.sql("ALTER TABLE t ADD dbl int GENERATED ALWAYS AS (n * 2) VIRTUAL, REPLICA IDENTITY FULL");

        assertThat(fixture.source.follow(tables("t"))).containsKey(T);
        fixture.sql("UPDATE t SET n = 1");
    }

    @Test
    void whereNothingCanBeFollowedNothingIsMade() {
        fixture.sql("CREATE TABLE nokey (x int)");

        fixture.source.follow(Set.of());
        fixture.source.follow(tables("nokey"));
        PostgresFixture.problemOf(() -> fixture.open(null));

        assertThat(fixture.database.column("SELECT pubname FROM pg_publication"))
                .isEmpty();
        assertThat(fixture.database.slots()).isEmpty();
    }

    @Test
    void aPartitionCannotBeFollowedBesideItsTable() {
        fixture.sql("CREATE TABLE p (x int PRIMARY KEY) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT");

        assertThat(fixture.source.follow(tables("p", "p1"))).containsOnlyKeys(table("p1"));
        ChangeLog log = fixture.follow("p1");
        fixture.sql("INSERT INTO p VALUES (1)");
        assertThat(PostgresFixture.texts(PostgresFixture.read(log, 1))).containsExactly("INSERT p1 ('1')");
    }

    @Test
    void ourOwnPublicationIsRepairedAfterAnEdit() {
        ChangeLog log = fixture.follow("t");
        fixture.sql("ALTER PUBLICATION " + fixture.slot + " SET (publish = 'insert')");
        if (fixture.database.server().majorVersion() >= 15) {
            fixture.sql("ALTER PUBLICATION " + fixture.slot + " SET TABLE t WHERE (id > 1)");
        }

        assertThat(fixture.source.follow(tables("t"))).isEmpty();

        fixture.sql("UPDATE t SET n = 1");
        assertThat(fixture.drain(log)).hasSize(2);
    }

    @Test
    void aRoleThatOwnsNothingWorksWithTheStatementsThatItPrints() {
        fixture.sql("CREATE TABLE p (x int PRIMARY KEY) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT");
        String role = fixture.database.server().createRole("REPLICATION");
        fixture.sql("GRANT SELECT ON t, p TO " + role);
        Source source = fixture.source(fixture.credentials(role, Map.of("publicationName", "The DBA's")));
        String alter = "ALTER PUBLICATION \"The DBA's\" ";

        fixture.sql(statementsOf(source.follow(tables("t")).get(T)));
        fixture.sql(statementsOf(source.follow(tables("t", "p")).get(table("p"))));
        fixture.sql(alter + "SET (publish = 'insert', publish_via_partition_root = false)");
        fixture.sql(statementsOf(source.follow(tables("t", "p")).get(T)));
        fixture.sql(statementsOf(source.follow(tables("t", "p")).get(table("p"))));
        if (fixture.database.server().majorVersion() >= 15) {
            fixture.sql(alter + "SET TABLE p, t (id, v)");
            fixture.sql(statementsOf(source.follow(tables("t", "p")).get(T)));
        }

        assertThat(source.follow(tables("t", "p"))).isEmpty();
        ChangeLog log = source.openLog(null, QUIETLY);
        fixture.sql("INSERT INTO p VALUES (1)");
        assertThat(PostgresFixture.read(log, 1)).hasSize(1);
        assertThat(PostgresFixture.copy(source.openSnapshot(true, QUIETLY), table("p")))
                .containsExactly("('1')");
        source.dropLog();
        assertThat(fixture.database.slots()).isEmpty();
    }

    @Test
    void whatADbaMadeIsNeitherAlteredNorDroppedEvenByASuperuser() {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE PUBLICATION " + fixture.slot + " FOR TABLE u");
        String slot = "dba_" + fixture.pipelineId;
        fixture.database.rows("SELECT pg_create_logical_replication_slot(?, 'pgoutput')", slot);
        Source source = fixture.source(fixture.credentials(PostgresServer.USER, Map.of("slotName", slot)));

        assertThat(source.follow(tables("t"))).containsKey(T);
        source.openLog(null, QUIETLY).close();
        source.dropLog();

        assertThat(fixture.published()).containsExactly("u");
        assertThat(fixture.database.slots()).containsExactly(slot);
    }

    @Test
    void whatMillraceMadeIsDroppedUnderItsEarlierNamesToo() {
        fixture.follow("t").close();
        Map<String, String> names = Map.of("slotName", "named_" + fixture.pipelineId, "publicationName", "named");
        Source renamed = fixture.source(fixture.credentials(PostgresServer.USER, names));
        renamed.follow(tables("t"));
        renamed.openLog(null, QUIETLY);
        assertThat(fixture.database.slots()).containsExactly("named_" + fixture.pipelineId);

        fixture.source(fixture.credentials(PostgresServer.USER, names)).dropLog();

        assertThat(fixture.database.slots()).isEmpty();
        assertThat(fixture.database.column("SELECT pubname FROM pg_publication"))
                .isEmpty();
    }

    @Test
    void aLockedTableKeepsNoOtherOutAndHoldsUpNoPoll() throws SQLException {
        fixture.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE w (id int PRIMARY KEY)");
        fixture.source.follow(tables("t"));
        try (Connection ddl = fixture.database.connect()) {
            ddl.setAutoCommit(false);
            ddl.createStatement().execute("LOCK t, u");

            Map<TableName, Problem> problems = fixture.source.follow(tables("t", "u", "w"));

            assertThat(problems).containsOnlyKeys(table("u"));
            assertThat(problems.get(table("u")).code()).isEqualTo(Problem.Code.SOURCE_BUSY);
            assertThat(fixture.published()).containsExactly("t", "w");
        }
    }

    @Test
    void hundredsOfTablesArePublishedInOneCall() {
        fixture.sql(
                "DO $$ BEGIN FOR i IN 1..250 LOOP EXECUTE format('CREATE TABLE m%s (id int PRIMARY KEY)', i); END LOOP; END $$");

        assertThat(fixture.source.follow(IntStream.rangeClosed(1, 250)
                        .mapToObj(i -> table("m" + i))
                        .collect(Collectors.toSet())))
                .isEmpty();

        assertThat(fixture.published()).hasSize(250);
    }
}
