package io.millrace.target.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.DecoderException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads RESP2 replies from bytes that arrive in any pieces. */
final class ReplyParser {
    private static final Reply NIL = new Reply.Nil();

    /** Half of all replies are this one, so it is recognised as one number and costs no object. */
    private static final Reply QUEUED = new Reply.Text("QUEUED".getBytes(UTF_8));

    private static final long QUEUED_LINE = 0x5155455545440d0aL;

    private final Deque<OpenArray> open = new ArrayDeque<>();

    /** The next whole reply, or null once the bytes run out. */
    @Nullable
    Reply next(ByteBuf in) {
        while (true) {
            int before = in.readerIndex();
            Reply reply = element(in);
            if (in.readerIndex() == before) {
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

    /** Null if it only opened an array, or read nothing. */
    private @Nullable Reply element(ByteBuf in) {
        int start = in.readerIndex();
        if (in.readableBytes() > Long.BYTES && in.getLong(start + 1) == QUEUED_LINE && in.getByte(start) == '+') {
            in.skipBytes(1 + Long.BYTES);
            return QUEUED;
        }
        int next = in.indexOf(start, in.writerIndex(), (byte) '\n') + 1;
        if (next == 0) {
            return null;
        }
        int end = next - 2;
        byte type = in.getByte(start);
        in.readerIndex(next);
        return switch (type) {
            case '+' -> new Reply.Text(bytes(in, start + 1, end));
            case '-' -> new Reply.Failure(new String(bytes(in, start + 1, end), UTF_8));
            case ':' -> new Reply.Count(number(in, start + 1, end));
            case '$' -> bulk(in, start, (int) number(in, start + 1, end));
            case '*' -> array((int) number(in, start + 1, end));
            default -> throw new DecoderException("The answer is not in Redis's protocol");
        };
    }

    private static @Nullable Reply bulk(ByteBuf in, int header, int length) {
        if (length < 0) {
            return NIL;
        }
        if (in.readableBytes() - 2 < length) {
            in.readerIndex(header);
            return null;
        }
        int start = in.readerIndex();
        return new Reply.Text(bytes(in.skipBytes(length + 2), start, start + length));
    }

    private @Nullable Reply array(int size) {
        if (size <= 0) {
            return size < 0 ? NIL : new Reply.Items(List.of());
        }
        open.push(new OpenArray(new ArrayList<>(Math.min(size, 1 << 16)), size));
        return null;
    }

    private static byte[] bytes(ByteBuf in, int start, int end) {
        byte[] bytes = new byte[end - start];
        in.getBytes(start, bytes);
        return bytes;
    }

    private static long number(ByteBuf in, int start, int end) {
        boolean negative = in.getByte(start) == '-';
        long number = 0;
        for (int at = negative ? start + 1 : start; at < end; at++) {
            number = 10 * number + in.getByte(at) - '0';
        }
        return negative ? -number : number;
    }

    private record OpenArray(List<Reply> items, int size) {}
}
