package io.millrace.source.mongodb;

import static io.millrace.fixture.Patience.await;
import static io.millrace.source.mongodb.Rig.told;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.MongoServer;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.model.change.Position;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.Snapshot.TableCopy;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What happens when the server forgets its past, or becomes another. */
@Tag("slow")
class MongoHistoryTest {
    private static MongoServer server;

    @BeforeAll
    static void start() {
        server = MongoServer.start();
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    @Test
    void aCopyIsAnExactCut() {
        try (Rig rig = new Rig()) {
            rig.open(null);
            rig.database.insert("c", "{_id: 1}", "{_id: 2}");
            try (TableCopy copy = rig.copy()) {
                rig.database.delete("c", "1");
                rig.database.insert("c", "{_id: 3}");
                copy.start(copy.table().schema());
                assertThat(Rig.rest(copy)).containsExactly("1 {}", "2 {}");
                assertThat(rig.read(4))
                        .map(change -> change.position().isAfter(copy.cut()))
                        .containsExactly(false, false, true, true);
            }
        }
    }

    @Test
    void aCopyThatOutlastsTheSnapshotWindowGoesOnAcrossTheTypesOfId() {
        try (Rig rig = new Rig(server)) {
            rig.open(null);
            rig.database.insert(
                    "c",
                    IntStream.range(0, 5000).mapToObj(id -> "{_id: " + id + "}").toArray(String[]::new));
            rig.database.insert("c", "{_id: 'a'}", "{_id: ObjectId('aaaaaaaaaaaaaaaaaaaaaaaa')}");
            try (TableCopy copy = rig.copy()) {
                copy.start(copy.table().schema());
                List<String> rows = new ArrayList<>(List.of(Rig.text(copy.next())));
                rig.database.update("c", "'a'", "{$set: {late: 1}}");
                server.command("{setParameter: 1, minSnapshotHistoryWindowInSeconds: 0}");
                await().untilAsserted(() -> {
                    rig.database.insert("other", "{}");
                    assertThatThrownBy(() -> rig.database
                                    .driver()
                                    .runCommand(new BsonDocument("find", new BsonString("c"))
                                            .append(
                                                    "readConcern",
                                                    FindCursor.at(new BsonTimestamp(
                                                            copy.cut().commit())))))
                            .hasMessageContaining("SnapshotTooOld");
                });
                rows.addAll(Rig.rest(copy));
                assertThat(rows)
                        .hasSize(5002)
                        .doesNotHaveDuplicates()
                        .endsWith("a {\"late\":1}", "aaaaaaaaaaaaaaaaaaaaaaaa {}");
            }
        } finally {
            server.command("{setParameter: 1, minSnapshotHistoryWindowInSeconds: 300}");
        }
    }

    @Test
    void aRolledOplogStartsAnotherHistory() {
        try (Rig rig = new Rig(server)) {
            Position read = readOneInsert(rig);
            rig.log.close();
            rig.database.delete("c", "1");
            server.rollOplog();

            rig.open(read);
            assertThat(rig.log.start().history()).isEqualTo(read.history() + 1);
            rig.database.insert("c", "{_id: 2}");
            assertThat(told(rig.read(1))).containsExactly("INSERT 2 {}");

            server.command(
                    "{grantRolesToUser: '%s', roles: [{role: 'read', db: 'local'}]}".formatted(rig.database.name()));
            assertThat(rig.source.preflight(List.of()))
                    .filteredOn(finding -> finding.outcome() == Finding.Outcome.WARNING)
                    .singleElement()
                    .satisfies(finding -> assertThat(finding.remedy()).contains("replSetResizeOplog"));
        }
    }

    @Test
    void anotherServerBehindTheSameNamesStartsAnotherHistory() {
        try (Rig rig = new Rig()) {
            Position read = readOneInsert(rig);
            server.createUser(rig.database.name(), "'readAnyDatabase'");
            rig.connect(at(rig, List.of(server.address()), Settings.NONE));

            await().ignoreException(ProblemException.class).untilAsserted(() -> rig.open(read));
            assertThat(rig.log.start().history()).isEqualTo(read.history() + 1);
        }
    }

    @Test
    void anElectionLosesAndRepeatsNothing() {
        try (MongoServer first = MongoServer.start();
                Rig rig = new Rig(first);
                MongoServer second = first.addMember()) {
            rig.connect(at(
                    rig, List.of(first.address()), Settings.NONE.with(MongoDescriptor.REPLICA_SET, MongoServer.SET)));
            Position read = readOneInsert(rig);
            rig.log.close();
            rig.database.insert("c", "{_id: 2}");
            first.command("{replSetStepDown: 120, secondaryCatchUpPeriodSecs: 60}");
            await().ignoreExceptions().until(() -> second.command("{hello: 1}").getBoolean("isWritablePrimary"));
            new MongoTestDatabase(second, rig.database.name()).insert("c", "{_id: 3}");

            await().ignoreException(ProblemException.class).untilAsserted(() -> rig.open(read));
            assertThat(rig.log.start()).isEqualTo(read);
            assertThat(told(rig.read(2))).containsExactly("INSERT 2 {}", "INSERT 3 {}");
            first.kill();
        }
    }

    private static Position readOneInsert(Rig rig) {
        rig.open(null);
        rig.database.insert("c", "{_id: 1}");
        rig.read(1);
        rig.log.confirm(rig.log.position());
        return rig.log.position();
    }

    private static Credentials at(Rig rig, List<Credentials.Address> hosts, Settings options) {
        Credentials usual = rig.database.credentials();
        return new Credentials("", hosts, usual.database(), usual.username(), usual.password(), usual.tls(), options);
    }
}
