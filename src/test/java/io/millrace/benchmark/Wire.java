package io.millrace.benchmark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.millrace.fixture.RedisServer;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** A bare connection to Redis, for ASCII. Through Lettuce, checking the rows would take several times as long as the run. */
final class Wire implements AutoCloseable {
    private final Socket socket;
    private final OutputStream out;
    private final byte[] buffer = new byte[1 << 16];
    private int next;
    private int filled;

    Wire(RedisServer server) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), server.port());
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(120_000);
        out = new BufferedOutputStream(socket.getOutputStream(), buffer.length);
    }

    static byte[] encode(List<String> command) {
        StringBuilder text =
                new StringBuilder(256).append('*').append(command.size()).append("\r\n");
        for (String word : command) {
            text.append('$').append(word.length()).append("\r\n").append(word).append("\r\n");
        }
        return text.toString().getBytes(ISO_8859_1);
    }

    /** It leaves on {@link #flush()}, or once a reply is waited for. */
    void send(String... command) throws IOException {
        out.write(encode(List.of(command)));
    }

    void flush() throws IOException {
        out.flush();
    }

    /** The header of an array: how many items follow. */
    int size() throws IOException {
        return header('*');
    }

    String text() throws IOException {
        int length = header('$');
        require(length + 2);
        next += length + 2;
        return new String(buffer, next - length - 2, length, ISO_8859_1);
    }

    List<String> texts() throws IOException {
        int size = size();
        List<String> texts = new ArrayList<>(size);
        while (texts.size() < size) {
            texts.add(text());
        }
        return texts;
    }

    private int header(char type) throws IOException {
        require(4);
        if (buffer[next] != type || buffer[next + 1] == '-') {
            throw new IOException(
                    "Redis answered " + new String(buffer, next, Math.min(200, filled - next), ISO_8859_1));
        }
        int number = 0;
        for (next++; buffer[next] != '\r'; require(2)) {
            number = 10 * number + buffer[next++] - '0';
        }
        next += 2;
        return number;
    }

    private void require(int bytes) throws IOException {
        while (filled - next < bytes) {
            flush();
            System.arraycopy(buffer, next, buffer, 0, filled - next);
            filled -= next;
            next = 0;
            int read = socket.getInputStream().read(buffer, filled, buffer.length - filled);
            if (read <= 0) {
                throw new EOFException("Redis hung up, or sent a value above 64 KB.");
            }
            filled += read;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
