package io.millrace.source.mongodb;

import static io.millrace.source.mongodb.MongoFixture.told;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.change.Row;
import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MongoLogTest {
    private final MongoFixture fixture = new MongoFixture();
    private final MongoTestDatabase database = fixture.database;

    @AfterEach
    void close() {
        fixture.close();
    }

    @Test
    void aReplayFromInsideATransactionGivesTheSamePositions() {
        database.createWithPostImages("c");
        database.insert("other", "{_id: 0}");
        fixture.open(null);
        try (ClientSession session = database.server().admin().startSession()) {
            session.withTransaction(() -> {
                database.collection("c").insertOne(session, BsonDocument.parse("{_id: 1, a: 1}"));
                database.collection("other").insertOne(session, BsonDocument.parse("{_id: 1}"));
                return database.collection("c").insertOne(session, BsonDocument.parse("{_id: 2}"));
            });
        }
        database.update("c", "1", "{$set: {b: 2}, $unset: {a: 1}}");
        database.replace("c", "1", "{z: true}");
        database.delete("c", "1");

        List<Change> first = fixture.read(5);
        assertThat(told(first))
                .containsExactly(
                        "INSERT 1 {\"a\":1}", "INSERT 2 {}", "UPDATE 1 {\"b\":2}", "UPDATE 1 {\"z\":true}", "DELETE 1");
        assertThat(first.get(1).transaction()).isSameAs(first.get(0).transaction());
        assertThat(first).extracting(Change::position).isSorted().doesNotHaveDuplicates();

        fixture.log.confirm(first.get(0).position());
        fixture.connect(database.credentials());
        fixture.open(first.get(0).position());
        assertThat(fixture.log.start()).isEqualTo(first.get(0).position());
        assertThat(fixture.read(4))
                .extracting(Change::position)
                .isEqualTo(first.stream().skip(1).map(Change::position).toList());
    }

    @Test
    void thePositionReachesACutWhileOnlyOtherDatabasesAreWritten() {
        database.insert("c", "{_id: 1}");
        fixture.open(null);
        long before = System.currentTimeMillis();
        try (MongoTestDatabase other = database.server().createDatabase()) {
            other.insert("c", "{_id: 2}");
            assertThat(fixture.readTo(fixture.copy().cut())).isEmpty();
        }
        assertThat(fixture.readUntil(changes -> fixture.log.caughtUpAtMillis() >= before))
                .isEmpty();
    }

    @Test
    void anUpdateWithoutAPostImageIsLookedUpAndMayBeGone() {
        database.insert("c", "{_id: 5, n: 0}", "{_id: '5', n: 0}");
        fixture.open(null);
        database.update("c", "5", "{$set: {n: 1}}");
        database.update("c", "'5'", "{$set: {n: 2}}");
        database.delete("c", "5");

        List<Change> changes = fixture.read(3);
        assertThat(told(changes)).containsExactly("UPDATE 5", "UPDATE \"5\"", "DELETE 5");
        List<Row> found = fixture.source.fetch(
                changes.get(0).schema(),
                List.of(0),
                List.of(changes.get(0).after(), changes.get(1).after()),
                changes.get(1).transaction());
        assertThat(found.get(0).isPresent()).isFalse();
        assertThat(MongoFixture.text(found.get(1))).isEqualTo("\"5\" {\"n\":2}");
    }

    @Test
    void anEventOverSixteenMegabytesDoesNotStopTheStream() {
        database.createWithPostImages("c");
        database.insert("c", "{_id: 1}");
        fixture.open(null);
        int largest = (16 << 20) - 24;
        for (BsonString text : List.of(new BsonString("a".repeat(9 << 20)), new BsonString("b".repeat(largest)))) {
            database.collection("c")
                    .updateOne(
                            new BsonDocument("_id", new BsonInt32(1)),
                            new BsonDocument("$set", new BsonDocument("big", text)));
        }
        database.insert("c", "{_id: 2}");

        assertThat(fixture.read(3))
                .extracting(change -> change.after().length(1) - "{'big':''}".length())
                .startsWith(9 << 20, largest)
                .hasSize(3);
    }

    @Test
    void aDroppedDatabaseIsATruncateAndTheLogGoesOn() {
        database.insert("c", "{_id: 1}");
        fixture.open(null);
        Position start = fixture.log.start();
        Baseline baseline = fixture.copy().baseline();
        database.driver().drop();
        assertThat(check(baseline)).isInstanceOf(TableCheck.Gone.class);
        database.insert("c", "{_id: 2}");

        assertThat(told(fixture.read(2))).containsExactly("TRUNCATE", "INSERT 2 {}");
        assertLacksNoWrite(baseline);
        fixture.log.confirm(fixture.log.position());
        fixture.open(fixture.log.position());
        assertThat(fixture.log.start().history()).isEqualTo(start.history());
    }

    @Test
    void aCollectionThatWasRenamedAwayAndBackIsCopiedAgainEvenAfterARestart() {
        database.insert("c", "{_id: 1}");
        fixture.open(null);
        Baseline baseline = fixture.copy().baseline();
        assertThat(check(baseline)).isInstanceOf(TableCheck.Intact.class);
        database.rename("c", "away");
        database.rename("away", "c");
        assertThat(told(fixture.readTo(fixture.copy().cut()))).containsExactly("TRUNCATE");

        fixture.log.confirm(fixture.log.position());
        fixture.connect(database.credentials());
        fixture.open(fixture.log.position());
        assertLacksNoWrite(baseline);
        assertThat(check(fixture.copy().baseline())).isInstanceOf(TableCheck.Intact.class);
    }

    /** A mirror is copied again, while a stream of events goes on from the new baseline. */
    private void assertLacksNoWrite(Baseline baseline) {
        assertThat(check(baseline))
                .isInstanceOfSatisfying(
                        TableCheck.ChangesMissed.class,
                        missed -> assertThat(check(missed.writes().orElseThrow().baseline()))
                                .isInstanceOf(TableCheck.Intact.class));
    }

    private TableCheck check(Baseline baseline) {
        return fixture.source.check(List.of(baseline)).get(0);
    }
}
