package io.millrace.source.postgres.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;

class MessageReaderTest {
    private static final int LIMIT = 300_000;

    @RepeatedTest(20)
    void messagesSurviveAnyFragmentsAndTimeouts(RepetitionInfo seed) throws IOException {
        Random random = new Random(seed.getCurrentRepetition());
        List<byte[]> bodies = new ArrayList<>();
        ByteArrayOutputStream wire = new ByteArrayOutputStream();
        for (int i = 0; i < 100; i++) {
            int[] sizes = {0, random.nextInt(3000), (128 << 10) - 6 + random.nextInt(3), LIMIT, LIMIT + 1};
            byte[] body = new byte[sizes[random.nextInt(4) == 0 ? random.nextInt(sizes.length) : 1]];
            random.nextBytes(body);
            bodies.add(body);
            wire.write('d');
            new DataOutputStream(wire).writeInt(body.length + 4);
            wire.write(body);
        }
        InputStream in = new Fitful(ByteBuffer.wrap(wire.toByteArray()), random);
        MessageReader reader = new MessageReader(in, in, LIMIT);

        for (byte[] body : bodies) {
            for (int tries = 0; !reader.next(random.nextBoolean()); tries++) {
                assertThat(tries).isLessThan(1000);
            }
            assertThat(reader.isOversized()).isEqualTo(body.length > LIMIT);
            assertThat(reader.body()).isEqualTo(ByteBuffer.wrap(body, 0, body.length > LIMIT ? 64 : body.length));
        }
        assertThat(reader.next(false)).isFalse();
    }

    /** Gives its bytes in pieces of any size, and often none. */
    private static final class Fitful extends InputStream {
        private final ByteBuffer bytes;
        private final Random random;

        Fitful(ByteBuffer bytes, Random random) {
            this.bytes = bytes;
            this.random = random;
        }

        @Override
        public int available() {
            return random.nextBoolean() ? 0 : bytes.remaining();
        }

        @Override
        public int read() {
            throw new UnsupportedOperationException();
        }

        @Override
        public int read(byte[] into, int offset, int room) throws IOException {
            assertThat(room).isPositive();
            if (!bytes.hasRemaining() || random.nextInt(3) == 0) {
                throw new SocketTimeoutException();
            }
            int length =
                    Math.min(Math.min(room, bytes.remaining()), 1 + random.nextInt(random.nextBoolean() ? 7 : 90_000));
            bytes.get(into, offset, length);
            return length;
        }
    }
}
