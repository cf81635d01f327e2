package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The fuzz target for Redis's replies. */
public final class ReplyFuzzing {
    private ReplyFuzzing() {}

    /** The replies must not depend on the pieces in which the bytes arrive. */
    public static void replies(byte[] input) {
        assertThat(read(input, Math.max(1, input.length))).isEqualTo(read(input, 3));
    }

    private static List<String> read(byte[] input, int piece) {
        ReplyParser parser = new ReplyParser();
        ByteBuffer in = ByteBuffer.wrap(input).limit(0);
        List<String> replies = new ArrayList<>();
        while (in.limit() < input.length) {
            in.limit(Math.min(input.length, in.limit() + piece));
            for (Reply reply = parser.next(in); reply != null; reply = parser.next(in)) {
                replies.add(describe(reply));
            }
        }
        return replies;
    }

    private static String describe(Reply reply) {
        if (reply instanceof Reply.Items array) {
            return array.items().stream().map(ReplyFuzzing::describe).toList().toString();
        }
        return reply instanceof Reply.Text text ? new String(text.bytes(), ISO_8859_1) : reply.toString();
    }
}
