package io.millrace.redis.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.util.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Something in Redis that one row owns, which is a key or one member of a key. As bytes, a key stands for itself, and a
 * member starts with Millrace's own prefix, which no entity's key does.
 *
 * @param member empty for a key
 */
public record Place(Kind kind, byte[] key, byte[] member) {

    private static final byte[] PREFIX = InternalKeys.PREFIX.getBytes(UTF_8);
    private static final byte[] NO_MEMBER = {};

    public static Place ofKey(byte[] key) {
        return new Place(Kind.KEY, key, NO_MEMBER);
    }

    /** Throws {@link IllegalArgumentException} if the bytes are damaged. */
    public static Place parse(byte[] place) {
        if (!InternalKeys.isOwn(place, place.length)) {
            return ofKey(place);
        }
        ByteBuffer in = ByteBuffer.wrap(place).position(PREFIX.length);
        if (in.remaining() < 1 + Integer.BYTES) {
            throw new IllegalArgumentException("A place ends before its key");
        }
        Kind kind = Kind.of(in.get());
        int keyLength = in.getInt();
        if (keyLength < 0 || keyLength > in.remaining()) {
            throw new IllegalArgumentException("A place has no room for a key of " + keyLength + " bytes");
        }
        byte[] key = new byte[keyLength];
        in.get(key);
        return new Place(kind, key, Arrays.copyOfRange(place, in.position(), place.length));
    }

    public byte[] bytes() {
        return kind == Kind.KEY
                ? key
                : ByteBuffer.allocate(PREFIX.length + 1 + Integer.BYTES + key.length + member.length)
                        .put(PREFIX)
                        .put(kind.code)
                        .putInt(key.length)
                        .put(key)
                        .put(member)
                        .array();
    }

    public boolean isSame(Place other) {
        return kind == other.kind && Arrays.equals(key, other.key) && Arrays.equals(member, other.member);
    }

    /** Appends the command that removes the place. */
    public void remove(Bytes wire) {
        Resp.bulk(Resp.array(wire, kind == Kind.KEY ? 2 : 3).append(kind.removalWord), key);
        if (kind != Kind.KEY) {
            Resp.bulk(wire, member);
        }
    }

    /** Returns the place as a user would look it up, which is the key and, after a space, the member. */
    public String describe() {
        return new String(key, UTF_8) + (kind == Kind.KEY ? "" : " " + new String(member, UTF_8));
    }

    public enum Kind {
        KEY('k', "DEL"),
        FIELD('h', "HDEL"),
        SET_MEMBER('s', "SREM"),
        ZSET_MEMBER('z', "ZREM");

        private final byte code;
        private final String removal;

        @SuppressWarnings("ImmutableEnumChecker") // The array is only ever read.
        private final byte[] removalWord;

        Kind(char code, String removal) {
            this.code = (byte) code;
            this.removal = removal;
            this.removalWord = Resp.words(removal);
        }

        public static Kind of(Structure structure) {
            return switch (structure) {
                case STRING, HASH, JSON, ANY, LIST -> KEY;
                case FIELD -> FIELD;
                case SET -> SET_MEMBER;
                case ZSET -> ZSET_MEMBER;
            };
        }

        public static Kind of(byte code) {
            for (Kind kind : values()) {
                if (kind.code == code) {
                    return kind;
                }
            }
            throw new IllegalArgumentException("No kind of place has the code " + code);
        }

        /** Returns the code that row notes store, which must therefore never change. */
        public byte code() {
            return code;
        }

        public String removal() {
            return removal;
        }
    }
}
