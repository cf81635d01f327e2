package io.millrace.sync.control;

import io.millrace.change.Column;
import io.millrace.pipeline.Embed;
import io.millrace.pipeline.Mapping;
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
        Mapping mapping = embed.mapping();
        Map<String, String> rename = new LinkedHashMap<>();
        mapping.renames().forEach(each -> rename.put(each.column().name(), each.to()));
        List<String> listed = mapping.listed().stream().map(Column::name).toList();
        boolean keeps = mapping.selection() == Mapping.Selection.ONLY_LISTED;
        return new EmbedDraft(
                embed.name(),
                quoted(embed.table().schema()) + "." + quoted(embed.table().name()),
                on,
                new ColumnChoice(keeps ? listed : List.of(), keeps ? List.of() : listed, rename, List.of()),
                embed.orderBy().stream()
                        .map(order -> order.column().name() + (order.descending() ? DESCENDING : ""))
                        .toList(),
                embed.embeds().stream().map(EmbedDraft::of).toList());
    }

    private static String quoted(String part) {
        return part.matches("\\w+") ? part : '"' + part.replace("\"", "\"\"") + '"';
    }
}
