package io.millrace.source.mongodb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.fixture.Addresses;
import io.millrace.fixture.MongoServer;
import io.millrace.model.pipeline.AgentKind;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SrvAddressTest {
    @AutoClose
    private final MongoFixture fixture = new MongoFixture();

    @Test
    void anAddressAsAtlasPrintsItIsCopiedAndFollowed() {
        connect(Addresses.srvName(MongoServer.shared().address().port()));
        fixture.open(null);
        fixture.database.insert("c", "{_id: 1}");

        assertThat(MongoFixture.told(fixture.read(1))).containsExactly("INSERT 1 {}");
        assertThat(fixture.copyAll()).hasSize(1);
    }

    @Test
    void aNameWithoutRecordsIsNamed() {
        connect("absent.millrace.localhost");

        assertThatThrownBy(fixture.source::test)
                .hasMessageContaining("DNS names no members for absent.millrace.localhost");
    }

    private void connect(String name) {
        fixture.connect(Addresses.parse(
                AgentKind.of("mongodb"),
                "mongodb+srv://admin:%s@%s/%s?retryWrites=true&w=majority&authMechanism=SCRAM-SHA-256&tls=false"
                        .formatted(MongoServer.PASSWORD, name, fixture.database.name())));
    }
}
