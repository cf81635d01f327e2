package io.millrace.redis.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.pipeline.Credentials.Address;
import io.millrace.model.problem.RowData;
import org.junit.jupiter.api.Test;

class RedisErrorsTest {
    @Test
    void aPasswordThatTheServerRepeatsIsLeftOut() {
        assertThat(message("ERR unknown command 'AUTH', with args beginning with: 'hunter2' "))
                .contains("unknown command 'AUTH'")
                .doesNotContain("hunter2");
    }

    @Test
    void answersThatMayQuoteAKeyAreRowData() {
        assertThat(RowData.hide(message("NOPERM User app has no permissions to access the 'people:ada' key")))
                .doesNotContain("ada");
        assertThat(RowData.hide(message("ERR unknown command 'JSON.GET', with args beginning with: 'people:ada' ")))
                .doesNotContain("ada");
        assertThat(RowData.hide(message("NOPERM User app has no permissions to run the 'scan' command")))
                .contains("'scan'");
    }

    private static String message(String reply) {
        return RedisErrors.of(new Address("localhost", 6379), new Reply.Failure(reply))
                .message();
    }
}
