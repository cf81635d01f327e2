package io.millrace.api.corehub;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.problem.Refusal;
import io.millrace.util.Sha256;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;

/** The conventions that the responses and requests of Core Hub's API share. */
final class CoreHubFormat {
    private CoreHubFormat() {}

    /** Returns plain text whatever the client accepts, as Core Hub does for several of its calls. */
    static ResponseEntity<String> text(HttpStatus status, String text) {
        return ResponseEntity.status(status)
                .contentType(new MediaType(MediaType.TEXT_PLAIN, UTF_8))
                .body(text);
    }

    /** Returns the numeric id of {@code schema.table}, or of a bare column name. */
    static long idOf(String name) {
        return ByteBuffer.wrap(Sha256.of(name)).getLong();
    }

    /** Clients send the fields that they do not use as null, "", false, [] or {}, or as objects of those. */
    static boolean isUnused(@Nullable Object value) {
        return value == null
                || Boolean.FALSE.equals(value)
                || (value instanceof String text && text.isBlank())
                || (value instanceof Collection<?> items && items.isEmpty())
                || (value instanceof Map<?, ?> fields
                        && fields.values().stream().allMatch(field -> !Boolean.FALSE.equals(field) && isUnused(field)));
    }

    static void checkPage(int limit, int offset) {
        if (limit < 0 || offset < 0) {
            throw Refusal.invalid("'limit' or 'offset' is negative.", "Give 0 or more.");
        }
    }
}
