package io.millrace.service.document;

import static io.millrace.fixture.Waits.await;
import static io.millrace.service.document.Folder.awaitApplied;
import static io.millrace.service.document.Folder.awaitState;
import static io.millrace.service.document.Shop.CUSTOMERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PipelineClient;
import io.millrace.fixture.SharedStore;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ReplicaFilesIT {
    @Test
    void aRollingUpdateTakesEffectOnceAndOnlyThenPrunes() throws IOException {
        try (Shop shop = Shop.create();
                Shop dropped = Shop.create();
                SharedStore store = new SharedStore()) {
            Folder before = Folder.create();
            before.write("shop.yaml", shop.document(CUSTOMERS));
            before.write("dropped.yaml", dropped.document(CUSTOMERS));
            MillraceProcess old = store.startReplica("old", before.variables(true));
            PipelineClient pipeline = awaitApplied(old, "shop.yaml");
            dropped.awaitCustomers("1 Ada 4111", "2 Grace 5500");

            Folder after = Folder.create();
            after.write("shop.yaml", shop.document(CUSTOMERS) + "    exclude: [card]\n");
            after.write("added.yaml", "name: added\nentities: []\n");
            MillraceProcess next = store.startReplica("next", after.variables(true));
            awaitState(next, "shop.yaml", "PENDING", "Another replica");
            awaitApplied(next, "added.yaml");
            before.awaitRounds(old);
            after.awaitRounds(next);
            assertThat(next.api().get("/pipelines").json()).hasSize(3);
            assertThat(next.api().get("/notifications").body()).doesNotContain("no file has it");
            assertThat(next.api().get(pipeline.path("/export")).ok().body()).doesNotContain("exclude");

            before.write("shop.yaml", shop.document(CUSTOMERS) + "    exclude: [card]\n");
            before.delete("dropped.yaml");
            shop.awaitCustomers("1 Ada", "2 Grace");
            await().until(() -> dropped.database().slots().isEmpty());
            assertThat(next.api().get("/pipelines").json()).hasSize(2);
            assertThat(shop.operationsSoFar()).containsExactly("insert", "insert");
            assertThat(next.api()
                            .get("/notifications?textToSearch=shop.yaml")
                            .json()
                            .toString()
                            .split("was applied", -1))
                    .hasSize(3);
        }
    }
}
