package io.millrace.service.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.Addresses;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.problem.ProblemException;

/** The fuzz target for connection strings. */
public final class ConnectionStringFuzzing {
    private ConnectionStringFuzzing() {}

    /** A refusal never quotes the password of a URL, and a host is never more than a host. */
    public static void connectionString(byte[] input) {
        String text = new String(input, UTF_8);
        try {
            Credentials parsed = Addresses.parse(ConnectionString.kindOf(text), text);
            assertThat(parsed.hosts()).allMatch(address -> address.host().matches("[\\w.:-]+"));
        } catch (ProblemException refusal) {
            if (text.matches("(?s)\\w+://\\w+:[^@]*hunter2[^@]*@.*")
                    && text.indexOf("hunter2") == text.lastIndexOf("hunter2")) {
                assertThat(refusal).hasMessageNotContaining("hunter2");
            }
            throw refusal;
        }
    }
}
