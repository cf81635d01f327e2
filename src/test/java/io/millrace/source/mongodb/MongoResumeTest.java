package io.millrace.source.mongodb;

import static io.millrace.source.mongodb.MongoFixture.told;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.ClientSession;
import io.millrace.fixture.MongoTestDatabase;
import io.millrace.fixture.Waits;
import io.millrace.model.change.Change;
import io.millrace.model.change.Position;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.source.Baseline;
import io.millrace.source.TableCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Where the log goes on after a restart, an upgrade or a lost cursor. */
@Tag("slow")
class MongoResumeTest {
    /** The release that read MongoDB through Debezium stored this after a rename, in the middle of a transaction. */
    private static final String RELEASED_MEMORY = """
            {"format":1,"position":"00000001-6b3761b800000004-0000000000000000",\
            "token":"{\\"lastEvent\\":7725751128679251972,\\"arrivals\\":{\\"c\\":7725751128679251969}}"}""";

    /** That release gave this position to the transaction's third event, which was the second in {@code c}. */
    private static final String RELEASED_POSITION = "00000001-6b3761b800000004-0000000000000003";

    @AutoClose
    private final MongoFixture fixture = new MongoFixture();

    private final MongoTestDatabase database = fixture.database;

    @Test
    void whatTheDebeziumReleaseStoredGoesOnWithoutANewHistory() {
        database.insert("c", "{_id: 0}");
        database.insert("other", "{}");
        fixture.open(null);
        Baseline beforeRename = fixture.copy().baseline();
        database.rename("c", "away");
        database.rename("away", "c");
        long renamed = fixture.read(1).get(0).position().commit();
        try (ClientSession session = database.server().admin().startSession()) {
            session.withTransaction(() -> {
                for (int id = 1; id <= 4; id++) {
                    database.collection("c").insertOne(session, BsonDocument.parse("{_id: " + id + "}"));
                    database.collection("other").insertOne(session, new BsonDocument());
                }
                return null;
            });
        }
        long committed = fixture.read(4).get(0).position().commit();

        // Only the cluster times are replaced, by those that this server gave the same writes.
        String memory = RELEASED_MEMORY
                .replace("6b3761b800000004", "%016x".formatted(committed))
                .replace("7725751128679251972", Long.toString(committed))
                .replace("7725751128679251969", Long.toString(renamed));
        Position read = Position.parse(RELEASED_POSITION.replace("6b3761b800000004", "%016x".formatted(committed)));
        fixture.connect(database.credentials());
        fixture.remember(memory);
        fixture.open(read);

        assertThat(fixture.log.start()).isEqualTo(read);
        assertThat(fixture.recall()).contains(memory);
        List<Change> rest = fixture.read(2);
        assertThat(told(rest)).containsExactly("INSERT 3 {}", "INSERT 4 {}");
        assertThat(rest).map(change -> change.position().ordinal()).containsExactly(5L, 7L);
        assertThat(fixture.source.check(List.of(beforeRename)))
                .singleElement()
                .isInstanceOf(TableCheck.ChangesMissed.class);
    }

    @Test
    void whatWasReadButNotConfirmedComesAgainAfterTheJournalIsLost() {
        fixture.open(null);
        database.insert("c", "{_id: 1}");
        fixture.read(1);
        Position delivered = fixture.log.position();
        fixture.log.confirm(delivered);
        database.insert("c", "{_id: 2}");
        fixture.read(1);
        fixture.log.confirm(delivered);

        fixture.open(null);

        assertThat(told(fixture.read(1))).containsExactly("INSERT 2 {}");
    }

    @Test
    void aCursorThatIsLostInsideATransactionNeitherEndsItNorChangesItsPositions() {
        int count = 3 * ChangeStream.EVENTS_PER_REPLY;
        database.createWithPostImages("c");
        fixture.open(null);
        fixture.insertInOneTransaction(count);
        List<Change> changes = new ArrayList<>();
        Waits.await().pollInSameThread().until(() -> {
            Change first = fixture.log.next(table -> table.columns(), true);
            return first != null && changes.add(first);
        });

        fixture.killIdleCursor();

        changes.addAll(fixture.read(count - 1));
        assertThat(changes.stream().map(change -> change.position().ordinal()).toList())
                .isEqualTo(LongStream.rangeClosed(1, count).boxed().toList());
        assertThat(changes.get(count - 1).transaction()).isSameAs(changes.get(0).transaction());
    }

    @Test
    void aRoleThatIsRevokedUnderAnOpenLogIsNamed() {
        fixture.open(null);
        database.insert("c", "{_id: 1}");
        fixture.read(1);

        database.server()
                .command("{revokeRolesFromUser: '%s', roles: [{role: 'read', db: '%s'}]}"
                        .formatted(database.name(), database.name()));

        assertThatThrownBy(() -> fixture.read(1))
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        failure -> assertThat(failure.problem().code()).isEqualTo(Problem.Code.PERMISSION));
    }
}
