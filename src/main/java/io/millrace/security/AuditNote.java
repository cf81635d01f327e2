package io.millrace.security;

import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** Lets a handler add details to the audit entry of its request. Outside an audited request it does nothing. */
public final class AuditNote {
    static final String ATTRIBUTE = AuditNote.class.getName();

    final String entryId;

    /** The names of entities and agents from before the request, which may delete them. */
    final Map<String, String> namesById;

    final Set<String> subjects = new LinkedHashSet<>();
    boolean namesPipeline;
    boolean hasFailed;

    AuditNote(String entryId, Map<String, String> namesById) {
        this.entryId = entryId;
        this.namesById = namesById;
    }

    /** Adds a detail from the request's body, which is itself never recorded. It must be no secret or row data. */
    public static void about(String subject) {
        current().ifPresent(note -> note.subjects.add(subject));
    }

    /** Marks the request as failed although it is answered with the status 200. */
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
