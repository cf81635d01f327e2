package io.millrace.service.validation;

import io.millrace.model.pipeline.Embed;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An {@link Embed} as a user asks for it.
 *
 * @param on from columns of the outer table to those of the embedded one; empty to follow the foreign key between them
 * @param orderBy names of columns, each with or without {@code desc} after it
 */
public record EmbedDraft(
        String as,
        String table,
        Map<String, String> on,
        ColumnChoice columns,
        List<String> orderBy,
        List<EmbedDraft> embeds) {

    static final String DESCENDING = " desc";

    /** A draft that gives the same embed again. */
    public static EmbedDraft of(Embed embed) {
        Map<String, String> on = new LinkedHashMap<>();
        embed.on().forEach(join -> on.put(join.parent().name(), join.child().name()));
        ColumnChoice columns = ColumnChoice.of(embed.mapping());
        return new EmbedDraft(
                embed.name(),
                TableSelector.written(embed.table()),
                on,
                new ColumnChoice(columns.keep(), columns.exclude(), columns.rename(), List.of()),
                embed.orderBy().stream()
                        .map(order -> order.column().name() + (order.descending() ? DESCENDING : ""))
                        .toList(),
                embed.embeds().stream().map(EmbedDraft::of).toList());
    }
}
