package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.model.problem.ProblemException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReplyParserTest {
    @Test
    void repliesAreTheSameHoweverTheBytesAreCut() {
        byte[] wire = ("+QUEUED|*4|:-12|*2|$4|a|b|*0|$-1|-WRONGTYPE no|"
                        + "*-1|$0||+OK|-ERR unknown command 'AUTH', with args beginning with: 'secret'|")
                .replace("|", "\r\n")
                .getBytes(UTF_8);
        for (int piece = 1; piece <= wire.length; piece++) {
            ReplyParser parser = new ReplyParser();
            ByteBuffer in = ByteBuffer.wrap(wire);
            List<String> replies = new ArrayList<>();
            for (int at = 0; at < wire.length; at += piece) {
                in.limit(Math.min(at + piece, wire.length));
                for (Reply reply = parser.next(in); reply != null; reply = parser.next(in)) {
                    replies.add(shown(reply));
                }
            }
            assertThat(replies)
                    .containsExactly(
                            "QUEUED",
                            "[Count[number=-12], [a\r\nb, []], Nil[], Failure[message=WRONGTYPE no]]",
                            "Nil[]",
                            "",
                            "OK",
                            "Failure[message=ERR unknown command 'AUTH']");
        }
    }

    @Test
    void anotherProtocolIsRejected() {
        assertThatThrownBy(() -> new ReplyParser().next(UTF_8.encode("HTTP/1.1 400\r\n")))
                .isInstanceOf(ProblemException.class);
    }

    private static String shown(Reply reply) {
        if (reply instanceof Reply.Items) {
            return reply.items().stream().map(ReplyParserTest::shown).toList().toString();
        }
        return reply instanceof Reply.Text ? reply.text() : reply.toString();
    }
}
