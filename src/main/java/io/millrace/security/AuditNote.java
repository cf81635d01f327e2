package io.millrace.security;

import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** What a handler adds to the audit entry of its request. Where there is no such entry, nothing happens. */
public final class AuditNote {
    static final String ATTRIBUTE = AuditNote.class.getName();

    final String entryId;

    /** As they were before the request, which may delete them. */
    final Map<String, String> namesById;

    final Set<String> subjects = new LinkedHashSet<>();
    boolean namesPipeline;
    boolean hasFailed;

    AuditNote(String entryId, Map<String, String> namesById) {
        this.entryId = entryId;
        this.namesById = namesById;
    }

    /** Names what only the body tells, since no body is recorded. Never a secret or row data. */
    public static void about(String subject) {
        current().ifPresent(note -> note.subjects.add(subject));
    }

    /** For a refusal that is answered with the status 200. */
    public static void failed() {
        current().ifPresent(note -> note.hasFailed = true);
    }

    static Optional<AuditNote> current() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        return request != null
                        && request.getAttribute(ATTRIBUTE, RequestAttributes.SCOPE_REQUEST) instanceof AuditNote note
                ? Optional.of(note)
                : Optional.empty();
    }
}
