package io.millrace.ui.running;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The search above a pipeline's entities, as a query's parameters. */
public record EntityFilter(@Nullable String q, @Nullable Health state) {
    /** Rows are sorted by name and never by state, so that no row moves away under the pointer. */
    static final Comparator<EntityState> BY_NAME =
            Comparator.comparing(entity -> entity.entity().name(), String.CASE_INSENSITIVE_ORDER);

    public String text() {
        return Objects.requireNonNullElse(q, "").strip();
    }

    public boolean narrows() {
        return state != null || !text().isEmpty();
    }

    List<EntityState> apply(List<EntityState> entities) {
        String wanted = text().toLowerCase(Locale.ROOT);
        return entities.stream()
                .filter(entity -> state == null || entity.health() == state)
                .filter(entity -> (entity.entity().name() + "\n"
                                + entity.entity().table() + "\n" + entity.group())
                        .toLowerCase(Locale.ROOT)
                        .contains(wanted))
                .sorted(BY_NAME)
                .toList();
    }
}
