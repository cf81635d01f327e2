package io.millrace.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/**
 * The answer to {@code COPY TO STDOUT} or {@code START_REPLICATION}, read from the socket of a connection that pgjdbc
 * has opened. The driver's own copy API allocates each message before anyone can look at its size, so that one large row
 * could end the service, and it cannot ask whether something has arrived without waiting a millisecond.
 *
 * <p>It assumes the following of pgjdbc's insides, and {@code CopyStreamTest} fails if an upgrade changes any of it:
 *
 * <ul>
 *   <li>The driver talks over the last socket that the factories of {@link DriverSockets} gave it during the login.
 *   <li>Once a statement has returned, the driver has read all of its answer, and has no bytes left in a buffer.
 *   <li>Between statements the driver neither reads nor writes, so it does not notice that the socket was borrowed.
 * </ul>
 */
public final class CopyStream {
    /** This is just above the time between keepalives, so that a timeout does not wake an idle reader as well. */
    private static final int POLL_MILLIS = 1100;

    private final MessageReader reader;
    private final Socket socket;
    private final OutputStream out;
    private final PostgresErrors errors;
    private final Runnable onEnd;
    private final int originalTimeout;
    private boolean accepted;
    private boolean ended;
    private String lastNotice = "";

    CopyStream(byte[] command, int messageLimit, DriverSockets sockets, PostgresErrors errors, Runnable onEnd)
            throws IOException {
        this.errors = errors;
        this.onEnd = onEnd;
        socket = sockets.protocolSocket();
        reader = new MessageReader(socket.getInputStream(), sockets.plain().getInputStream(), messageLimit);
        out = socket.getOutputStream();
        originalTimeout = socket.getSoTimeout();
        socket.setSoTimeout(POLL_MILLIS);
        send('Q', Arrays.copyOf(command, command.length + 1));
    }

    /** Waits until the server has accepted the command. */
    public void awaitStart() {
        while (!accepted) {
            readMessage(true);
            failIfSilentFor(Duration.ofMillis(originalTimeout));
        }
    }

    /** Moves to the next data message. With {@code wait}, it waits about a second for one. */
    public boolean next(boolean wait) {
        while (!ended && readMessage(wait)) {
            if (reader.type() == 'd') {
                return true;
            }
        }
        return false;
    }

    /** Waits for the next data message, and returns false at the end of the stream. */
    public boolean awaitNext() {
        while (!next(true)) {
            if (ended) {
                return false;
            }
            failIfSilentFor(PostgresSession.READ_TIMEOUT);
        }
        return true;
    }

    /** Returns the current message, which the caller may overwrite. It is valid until {@link #next} is called. */
    public ByteBuffer data() {
        return reader.body();
    }

    public boolean hasEnded() {
        return ended;
    }

    /** Returns whether the message is above the limit, in which case {@link #data()} has only its first bytes. */
    public boolean isOversized() {
        return reader.isOversized();
    }

    /** Streams an oversized message, from the position of {@link #data()} on. */
    public <T> T readRest(RestReader<T> rest) {
        try {
            return rest.read(reader.rest(PostgresSession.READ_TIMEOUT));
        } catch (IOException failure) {
            throw errors.of(failure);
        }
    }

    /** Call this only after a read that found nothing, since unread bytes do not count. Zero means no timeout. */
    public void failIfSilentFor(Duration timeout) {
        try {
            reader.failIfSilentFor(timeout);
        } catch (IOException failure) {
            throw errors.of(failure);
        }
    }

    /** Returns the text of the server's latest notice or warning, or an empty text if there was none. */
    public String lastNotice() {
        return lastNotice;
    }

    /** Any thread may send. */
    public void send(byte[] data) {
        try {
            send('d', data);
        } catch (IOException failure) {
            throw errors.of(failure);
        }
    }

    private synchronized void send(char type, byte[] body) throws IOException {
        out.write(ByteBuffer.allocate(1 + Integer.BYTES + body.length)
                .put((byte) type)
                .putInt(Integer.BYTES + body.length)
                .put(body)
                .array());
    }

    private boolean readMessage(boolean wait) {
        try {
            if (!reader.next(wait)) {
                return false;
            }
            switch (reader.type()) {
                case 'H', 'W' -> accepted = true;
                case 'E' ->
                    throw errors.of(new PSQLException(
                            new ServerErrorMessage(UTF_8.decode(reader.body()).toString()), false));
                case 'N' ->
                    lastNotice = String.valueOf(
                            new ServerErrorMessage(UTF_8.decode(reader.body()).toString()).getMessage());
                case 'Z' -> {
                    ended = true;
                    accepted = true;
                    socket.setSoTimeout(originalTimeout);
                    onEnd.run();
                }
                default -> {
                    // The caller handles CopyData. CopyDone and CommandComplete add nothing to ReadyForQuery.
                }
            }
            return true;
        } catch (IOException failure) {
            throw errors.of(failure);
        }
    }

    /** Consumes a message that is too large to be held in memory. Bytes that it leaves unread are skipped. */
    @FunctionalInterface
    public interface RestReader<T> {
        T read(InputStream rest) throws IOException;
    }
}
