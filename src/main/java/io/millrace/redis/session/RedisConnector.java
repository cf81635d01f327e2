package io.millrace.redis.session;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.redis.NoteCipher;
import io.millrace.redis.Target;
import io.millrace.redis.connection.ClientThreads;
import io.millrace.redis.format.InternalKeys;
import io.millrace.store.Lease;
import io.millrace.store.Vault;
import java.util.Objects;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.stereotype.Component;

/** Creates targets that share one set of I/O threads, and one cipher for row notes. */
@Component
public final class RedisConnector implements AutoCloseable {
    private final ClientThreads clients = new ClientThreads();
    private final NoteCipher cipher;

    @Autowired
    RedisConnector(Vault vault) {
        this(new NoteCipher(() -> vault.installationSecret("notes-key")));
    }

    public RedisConnector(NoteCipher cipher) {
        this.cipher = cipher;
    }

    /**
     * Creates a target for an agent that has credentials, without connecting yet.
     *
     * @param lease once it is lost, the target sends nothing more
     */
    public Target create(String pipelineId, Agent agent, Lease lease) {
        Credentials credentials = Objects.requireNonNull(agent.credentials());
        return new RedisTarget(
                clients.deployment(credentials, lease),
                InternalKeys.checkpoint(pipelineId, agent.id()),
                credentials.username(),
                agent.kind() == AgentKind.REDIS_STREAMS,
                cipher);
    }

    @Override
    public void close() {
        clients.close();
    }
}
