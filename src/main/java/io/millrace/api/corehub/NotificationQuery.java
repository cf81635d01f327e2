package io.millrace.api.corehub;

import io.millrace.model.problem.Refusal;
import io.millrace.model.status.Notifier;
import io.millrace.security.Caller;
import io.millrace.service.NotificationService;
import io.swagger.v3.oas.annotations.Parameter;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The query parameters that choose notifications. */
record NotificationQuery(
        @Nullable String pipelineId,
        @Nullable String agentId,
        @Nullable String entityId,

        @Parameter(description = "Those about the entities that are in this group now") @Nullable
        String groupId,

        @Parameter(description = "INFO, WARNING or ERROR") @Nullable
        List<String> level,

        @Nullable String textToSearch,
        @Parameter(description = WHEN) @Nullable String fromDate,
        @Parameter(description = WHEN) @Nullable String toDate) {
    private static final String WHEN =
            "2026-03-01, 2026-03-01T12:00:00Z (UTC if it has no offset), or milliseconds since 1970";

    NotificationService.Filter toFilter() {
        return new NotificationService.Filter(
                new Notifier.Subject(text(pipelineId), text(agentId), text(entityId)),
                Objects.requireNonNullElse(level, List.<String>of()).stream()
                        .map(NotificationQuery::parseLevel)
                        .collect(Collectors.toSet()),
                text(textToSearch),
                instant("fromDate", text(fromDate), LocalTime.MIN),
                instant("toDate", text(toDate), LocalTime.MAX),
                Caller.mayReadRows(),
                text(groupId));
    }

    private static Notifier.Level parseLevel(String name) {
        return Arrays.stream(Notifier.Level.values())
                .filter(known -> known.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(
                        "'level' cannot be " + Refusal.quote(name) + ".", "Use INFO, WARNING or ERROR."));
    }

    private static @Nullable Instant instant(String parameter, String text, LocalTime onBareDate) {
        if (text.isEmpty()) {
            return null;
        }
        try {
            if (text.matches("[0-9]{1,18}")) {
                return Instant.ofEpochMilli(Long.parseLong(text));
            }
            if (text.matches("[0-9]{4}-[0-9]{2}-[0-9]{2}")) {
                return LocalDate.parse(text).atTime(onBareDate).toInstant(ZoneOffset.UTC);
            }
            // The '+' of an offset arrives as a space unless the client encoded it.
            TemporalAccessor time = DateTimeFormatter.ISO_DATE_TIME.parseBest(
                    text.replace(' ', '+'), OffsetDateTime::from, LocalDateTime::from);
            Instant instant =
                    time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
            return Instant.ofEpochMilli(instant.toEpochMilli());
        } catch (DateTimeException | ArithmeticException unreadable) {
            throw Refusal.invalid("'" + parameter + "' cannot be " + Refusal.quote(text) + ".", "Give " + WHEN + ".");
        }
    }

    private static String text(@Nullable String parameter) {
        return Objects.requireNonNullElse(parameter, "");
    }
}
