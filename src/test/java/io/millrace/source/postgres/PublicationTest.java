package io.millrace.source.postgres;

import static io.millrace.source.postgres.Rig.QUIETLY;
import static io.millrace.source.postgres.Rig.T;
import static io.millrace.source.postgres.Rig.statementsOf;
import static io.millrace.source.postgres.Rig.table;
import static io.millrace.source.postgres.Rig.tables;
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
    private final Rig rig = new Rig();

    @Test
    void publishingNeverBreaksTheApplicationsWrites() {
        rig.sql("""
                CREATE TABLE nokey (x int); CREATE TABLE deferred (x int PRIMARY KEY DEFERRABLE);
                CREATE TABLE nothing (x int PRIMARY KEY); ALTER TABLE nothing REPLICA IDENTITY NOTHING;
                CREATE TABLE p (x int) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT;
                ALTER TABLE p REPLICA IDENTITY FULL; CREATE TABLE child () INHERITS (t);
                CREATE UNLOGGED TABLE unlogged (x int PRIMARY KEY); CREATE VIEW seen AS TABLE t
                """);

        Map<TableName, Problem> problems =
                rig.source.follow(tables("t", "nokey", "deferred", "nothing", "p", "unlogged", "seen", "absent"));

        assertThat(problems).hasSize(7).doesNotContainKey(T);
        assertThat(rig.published()).containsExactly("t");
        rig.sql("UPDATE nokey SET x = 2; UPDATE deferred SET x = 2; DELETE FROM p; UPDATE child SET n = 2");

        rig.sql(statementsOf(problems.get(table("nokey"))), statementsOf(problems.get(table("p"))));
        assertThat(rig.source.follow(tables("nokey", "p"))).isEmpty();
        assertThat(rig.published()).containsExactly("nokey", "p");
    }

    @Test
    void aTableThatLosesItsKeyIsUnpublished() {
        rig.source.follow(tables("t"));
        rig.sql("ALTER TABLE t DROP CONSTRAINT t_pkey");

        assertThat(rig.source.follow(tables("t")).get(T).message()).contains("no replica identity");
        rig.sql("UPDATE t SET n = 1");
    }

    @Test
    void aVirtualColumnInTheReplicaIdentityIsNotPublished() {
        assumeTrue(rig.database.server().majorVersion() >= 18, "Earlier servers have no virtual columns");
        rig.sql("ALTER TABLE t ADD dbl int GENERATED ALWAYS AS (n * 2) VIRTUAL, REPLICA IDENTITY FULL");

        assertThat(rig.source.follow(tables("t"))).containsKey(T);
        rig.sql("UPDATE t SET n = 1");
    }

    @Test
    void whereNothingCanBeFollowedNothingIsMade() {
        rig.sql("CREATE TABLE nokey (x int)");

        rig.source.follow(Set.of());
        rig.source.follow(tables("nokey"));
        Rig.problemOf(() -> rig.open(null));

        assertThat(rig.database.column("SELECT pubname FROM pg_publication")).isEmpty();
        assertThat(rig.database.slots()).isEmpty();
    }

    @Test
    void aPartitionCannotBeFollowedBesideItsTable() {
        rig.sql("CREATE TABLE p (x int PRIMARY KEY) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT");

        assertThat(rig.source.follow(tables("p", "p1"))).containsOnlyKeys(table("p1"));
        ChangeLog log = rig.follow("p1");
        rig.sql("INSERT INTO p VALUES (1)");
        assertThat(Rig.texts(Rig.read(log, 1))).containsExactly("INSERT p1 ('1')");
    }

    @Test
    void ourOwnPublicationIsRepairedAfterAnEdit() {
        ChangeLog log = rig.follow("t");
        rig.sql("ALTER PUBLICATION " + rig.slot + " SET (publish = 'insert')");
        if (rig.database.server().majorVersion() >= 15) {
            rig.sql("ALTER PUBLICATION " + rig.slot + " SET TABLE t WHERE (id > 1)");
        }

        assertThat(rig.source.follow(tables("t"))).isEmpty();

        rig.sql("UPDATE t SET n = 1");
        assertThat(rig.drain(log)).hasSize(2);
    }

    @Test
    void aRoleThatOwnsNothingWorksWithTheStatementsThatItPrints() {
        rig.sql("CREATE TABLE p (x int PRIMARY KEY) PARTITION BY LIST (x); CREATE TABLE p1 PARTITION OF p DEFAULT");
        String role = rig.database.server().createRole("REPLICATION");
        rig.sql("GRANT SELECT ON t, p TO " + role);
        Source source = rig.source(rig.credentials(role, Map.of("publicationName", "The DBA's")));
        String alter = "ALTER PUBLICATION \"The DBA's\" ";

        rig.sql(statementsOf(source.follow(tables("t")).get(T)));
        rig.sql(statementsOf(source.follow(tables("t", "p")).get(table("p"))));
        rig.sql(alter + "SET (publish = 'insert', publish_via_partition_root = false)");
        rig.sql(statementsOf(source.follow(tables("t", "p")).get(T)));
        rig.sql(statementsOf(source.follow(tables("t", "p")).get(table("p"))));
        if (rig.database.server().majorVersion() >= 15) {
            rig.sql(alter + "SET TABLE p, t (id, v)");
            rig.sql(statementsOf(source.follow(tables("t", "p")).get(T)));
        }

        assertThat(source.follow(tables("t", "p"))).isEmpty();
        ChangeLog log = source.openLog(null, QUIETLY);
        rig.sql("INSERT INTO p VALUES (1)");
        assertThat(Rig.read(log, 1)).hasSize(1);
        assertThat(Rig.copy(source.openSnapshot(true, QUIETLY), table("p"))).containsExactly("('1')");
        source.dropLog();
        assertThat(rig.database.slots()).isEmpty();
    }

    @Test
    void whatADbaMadeIsNeitherAlteredNorDroppedEvenByASuperuser() {
        rig.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE PUBLICATION " + rig.slot + " FOR TABLE u");
        String slot = "dba_" + rig.pipelineId;
        rig.database.rows("SELECT pg_create_logical_replication_slot(?, 'pgoutput')", slot);
        Source source = rig.source(rig.credentials(PostgresServer.USER, Map.of("slotName", slot)));

        assertThat(source.follow(tables("t"))).containsKey(T);
        source.openLog(null, QUIETLY).close();
        source.dropLog();

        assertThat(rig.published()).containsExactly("u");
        assertThat(rig.database.slots()).containsExactly(slot);
    }

    @Test
    void whatMillraceMadeIsDroppedUnderItsEarlierNamesToo() {
        rig.follow("t").close();
        Map<String, String> names = Map.of("slotName", "named_" + rig.pipelineId, "publicationName", "named");
        Source renamed = rig.source(rig.credentials(PostgresServer.USER, names));
        renamed.follow(tables("t"));
        renamed.openLog(null, QUIETLY);
        assertThat(rig.database.slots()).containsExactly("named_" + rig.pipelineId);

        rig.source(rig.credentials(PostgresServer.USER, names)).dropLog();

        assertThat(rig.database.slots()).isEmpty();
        assertThat(rig.database.column("SELECT pubname FROM pg_publication")).isEmpty();
    }

    @Test
    void aLockedTableKeepsNoOtherOutAndHoldsUpNoPoll() throws SQLException {
        rig.sql("CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE w (id int PRIMARY KEY)");
        rig.source.follow(tables("t"));
        try (Connection ddl = rig.database.connect()) {
            ddl.setAutoCommit(false);
            ddl.createStatement().execute("LOCK t, u");

            Map<TableName, Problem> problems = rig.source.follow(tables("t", "u", "w"));

            assertThat(problems).containsOnlyKeys(table("u"));
            assertThat(problems.get(table("u")).code()).isEqualTo(Problem.Code.SOURCE_BUSY);
            assertThat(rig.published()).containsExactly("t", "w");
        }
    }

    @Test
    void hundredsOfTablesArePublishedInOneCall() {
        rig.sql(
                "DO $$ BEGIN FOR i IN 1..250 LOOP EXECUTE format('CREATE TABLE m%s (id int PRIMARY KEY)', i); END LOOP; END $$");

        assertThat(rig.source.follow(IntStream.rangeClosed(1, 250)
                        .mapToObj(i -> table("m" + i))
                        .collect(Collectors.toSet())))
                .isEmpty();

        assertThat(rig.published()).hasSize(250);
    }
}
