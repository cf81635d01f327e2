package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.ProblemException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parses RESP2 replies from bytes that arrive in pieces of any size. */
final class ReplyParser {
    private static final Reply NIL = new Reply.Nil();

    /** Half of all replies are {@code +QUEUED}, so the parser matches it as one long and allocates nothing for it. */
    private static final Reply QUEUED = new Reply.Text("QUEUED".getBytes(UTF_8));

    private static final long QUEUED_LINE = 0x5155455545440d0aL;

    private static final int DEEPEST = 32;
    private static final int MOST_DIGITS = 19;

    private final Deque<OpenArray> open = new ArrayDeque<>();

    /** Returns the next whole reply, or null once the bytes run out. */
    @Nullable
    Reply next(ByteBuffer in) {
        while (true) {
            int before = in.position();
            Reply reply = element(in);
            if (in.position() == before) {
                return null;
            }
            while (reply != null) {
                OpenArray array = open.peek();
                if (array == null) {
                    return reply;
                }
                array.items.add(reply);
                reply = array.items.size() == array.size ? new Reply.Items(open.pop().items) : null;
            }
        }
    }

    /** Reads one element. It returns null if it only opened an array, or if the element is incomplete. */
    private @Nullable Reply element(ByteBuffer in) {
        int start = in.position();
        if (in.remaining() > Long.BYTES && in.getLong(start + 1) == QUEUED_LINE && in.get(start) == '+') {
            in.position(start + 1 + Long.BYTES);
            return QUEUED;
        }
        int next = nextLine(in);
        if (next == 0) {
            return null;
        }
        int end = next - 2;
        if (end <= start || in.get(end) != '\r') {
            throw malformed();
        }
        byte type = in.get(start);
        in.position(next);
        return switch (type) {
            case '+' -> new Reply.Text(bytes(in, start + 1, end));
            case '-' -> new Reply.Failure(new String(bytes(in, start + 1, end), UTF_8));
            case ':' -> new Reply.Count(number(in, start + 1, end));
            case '$' -> bulk(in, start, length(in, start + 1, end));
            case '*' -> array(length(in, start + 1, end));
            default -> throw malformed();
        };
    }

    private static @Nullable Reply bulk(ByteBuffer in, int header, int length) {
        if (length < 0) {
            return NIL;
        }
        if (in.remaining() - 2 < length) {
            in.position(header);
            return null;
        }
        int start = in.position();
        if (in.get(start + length + 1) != '\n') {
            throw malformed();
        }
        return new Reply.Text(bytes(in.position(start + length + 2), start, start + length));
    }

    private @Nullable Reply array(int size) {
        if (size <= 0) {
            return size < 0 ? NIL : new Reply.Items(List.of());
        }
        if (open.size() == DEEPEST) {
            throw malformed();
        }
        open.push(new OpenArray(new ArrayList<>(Math.min(size, 1 << 12)), size));
        return null;
    }

    /** Returns the index at which the next line starts, or 0 if the current line is incomplete. */
    private static int nextLine(ByteBuffer in) {
        for (int at = in.position(); at < in.limit(); at++) {
            if (in.get(at) == '\n') {
                return at + 1;
            }
        }
        return 0;
    }

    private static byte[] bytes(ByteBuffer in, int start, int end) {
        byte[] bytes = new byte[end - start];
        in.get(start, bytes);
        return bytes;
    }

    private static long number(ByteBuffer in, int start, int end) {
        boolean negative = in.get(start) == '-';
        int first = negative ? start + 1 : start;
        if (first == end || end - first > MOST_DIGITS) {
            throw malformed();
        }
        long number = 0;
        for (int at = first; at < end; at++) {
            int digit = in.get(at) - '0';
            if (digit < 0 || digit > 9) {
                throw malformed();
            }
            number = 10 * number + digit;
        }
        return negative ? -number : number;
    }

    private static int length(ByteBuffer in, int start, int end) {
        long length = number(in, start, end);
        if (length < -1 || length > Integer.MAX_VALUE) {
            throw malformed();
        }
        return (int) length;
    }

    private static ProblemException malformed() {
        return RedisErrors.malformedReply().exception();
    }

    private record OpenArray(List<Reply> items, int size) {}
}
