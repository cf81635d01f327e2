package io.millrace.redis.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class AclLineTest {
    @Test
    void aNameThatRedisCliWouldSplitIsQuoted() {
        assertThat(grantFor("millrace")).isEqualTo("ACL SETUSER millrace on");
        assertThat(grantFor("mill race")).isEqualTo("ACL SETUSER \"mill race\" on");
        assertThat(grantFor("mill\"race")).isEqualTo("ACL SETUSER \"mill\\\"race\" on");
    }

    private static String grantFor(String username) {
        return AclLine.of(username, List.of()).grant("on");
    }
}
