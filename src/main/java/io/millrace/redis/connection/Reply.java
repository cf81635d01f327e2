package io.millrace.redis.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** What Redis answers to one command. */
public sealed interface Reply {
    /** Empty unless this is a string. */
    default String text() {
        return "";
    }

    /** Empty unless this is an array. */
    default List<Reply> items() {
        return List.of();
    }

    /** Zero unless this is a number. */
    default long number() {
        return 0;
    }

    /** Whether this is an error that starts so. */
    default boolean failedWith(String prefix) {
        return this instanceof Failure failure && failure.message().startsWith(prefix);
    }

    /** Whether the account lacks the command or the key, or the server has the command switched off. */
    default boolean isDenied() {
        return failedWith("NOPERM")
                || failedWith("EXECABORT Transaction discarded because of: NOPERM")
                || failedWith("ERR unknown command");
    }

    /** Whether the key has another type. Kvrocks and Redis's JSON module each say so in their own way. */
    default boolean isWrongType() {
        return failedWith("WRONGTYPE")
                || failedWith("ERR Invalid argument: WRONGTYPE")
                || failedWith("Existing key has wrong Redis type");
    }

    record Text(byte[] bytes) implements Reply {
        @Override
        public String text() {
            return new String(bytes, UTF_8);
        }
    }

    record Count(long number) implements Reply {}

    record Items(List<Reply> items) implements Reply {}

    record Nil() implements Reply {}

    record Failure(String message) implements Reply {
        public Failure {
            // Redis quotes the arguments of a command that it does not know: a password, or a row's values.
            int quoted = message.indexOf(", with args beginning with");
            message = quoted < 0 ? message : message.substring(0, quoted);
        }
    }
}
