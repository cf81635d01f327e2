package io.millrace.service;

import static io.millrace.model.status.Notifier.Level.ERROR;
import static io.millrace.model.status.Notifier.Level.INFO;
import static io.millrace.model.status.Notifier.Level.WARNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.millrace.model.problem.RowData;
import io.millrace.model.status.Notifier.Subject;
import io.millrace.service.NotificationService.Filter;
import io.millrace.service.NotificationService.Notification;
import io.millrace.store.OpenStore;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(OpenStore.Kind.class)
@Tag("slow")
class NotificationServiceTest {
    @Parameter
    private OpenStore.Kind kind;

    private static final Subject ANY = new Subject("", "", "");
    private static final Filter ALL = new Filter(ANY, Set.of(), "", null, null);

    private OpenStore database;
    private NotificationService notifications;

    @BeforeEach
    void sendThree(@TempDir Path folder) {
        database = OpenStore.of(kind, folder);
        notifications = database.notifications();
        notifications.send(ERROR, new Subject("p1", "a1", "e1"), "Redis is 100% full");
        notifications.send(INFO, new Subject("p1", "a2", "e2"), "Copied 1000 rows");
        notifications.send(WARNING, new Subject("p2", "", ""), "The slot lags");
        database.jdbc().sql("UPDATE notifications SET sent_at_ms = id * 1000").update();
    }

    @AfterEach
    void close() {
        database.close();
    }

    @Test
    void eachCriterionNarrowsTheSearch() {
        assertThat(ids(ALL)).containsExactly(3L, 2L, 1L);
        assertThat(ids(about("p1", "", ""))).containsExactly(2L, 1L);
        assertThat(ids(about("", "a2", ""))).containsExactly(2L);
        assertThat(ids(about("p1", "", "e1"))).containsExactly(1L);
        assertThat(ids(new Filter(ANY, Set.of(ERROR, WARNING), "", null, null))).containsExactly(3L, 1L);
        assertThat(ids(new Filter(ANY, Set.of(), "", Instant.ofEpochSecond(2), Instant.ofEpochSecond(2))))
                .containsExactly(2L);
        assertThat(notifications.search(ALL, 1, 1)).extracting(Notification::id).containsExactly(2L);
    }

    @Test
    void searchTextIsLiteralAndOfAnyCase() {
        assertThat(ids(new Filter(ANY, Set.of(), "100%", null, null))).containsExactly(1L);
        assertThat(ids(new Filter(ANY, Set.of(), "SLOT", null, null))).containsExactly(3L);
        assertThat(ids(new Filter(ANY, Set.of(), "_", null, null))).isEmpty();
    }

    @Test
    void textWithNulIsKeptAndFound() {
        notifications.send(INFO, ANY, "The table a\0b is gone");

        assertThat(ids(new Filter(ANY, Set.of(), "a\0b is", null, null))).containsExactly(4L);
        assertThat(ids(about("p\0", "", ""))).isEmpty();
    }

    @Test
    void onlyThoseWhoMayReadRowsFindAMessageThatQuotesOne() {
        notifications.send(ERROR, ANY, "The key " + RowData.mark("ada") + " is taken");

        assertThat(ids(new Filter(ANY, Set.of(), "key ada is", null, null, true, "")))
                .containsExactly(4L);
        assertThat(ids(new Filter(ANY, Set.of(), "ada", null, null))).isEmpty();
        assertThat(ids(ALL)).contains(4L);
    }

    @Test
    void readOnesAreCountedApart() {
        notifications.markRead(List.of(1L, 99L));
        assertThat(notifications.count(ALL)).isEqualTo(new NotificationService.Count(3, 2));

        notifications.markAllRead();
        assertThat(notifications.count(ALL)).isEqualTo(new NotificationService.Count(3, 0));
    }

    @Test
    void theOldestMakeRoom() {
        database.jdbc()
                .sql("UPDATE notifications SET id = ? WHERE id = 3")
                .param(NotificationService.KEPT)
                .update();

        notifications.send(INFO, ANY, "One more");

        assertThat(ids(ALL)).containsExactly(10_001L, 10_000L, 2L);
    }

    @Test
    void aBrokenStoreDoesNotStopTheSender() {
        database.close();

        assertThatNoException().isThrownBy(() -> notifications.send(ERROR, ANY, "Nobody keeps this"));
    }

    private static Filter about(String pipeline, String agent, String entity) {
        return new Filter(new Subject(pipeline, agent, entity), Set.of(), "", null, null);
    }

    private List<Long> ids(Filter filter) {
        return notifications.search(filter, 10, 0).stream()
                .map(Notification::id)
                .toList();
    }
}
