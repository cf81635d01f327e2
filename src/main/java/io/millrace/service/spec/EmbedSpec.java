package io.millrace.service.spec;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Embed;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An {@link Embed} as a user describes it.
 *
 * @param orderBy names of columns, each with or without {@link #DESCENDING} after it
 */
@Schema(name = "WireEmbed")
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record EmbedSpec(
        String as,
        String table,

        @Schema(description = "From the outer table's columns to the embedded one's; the foreign key if left out")
        @JsonSetter(contentNulls = Nulls.FAIL)
        Map<String, String> on,

        @JsonUnwrapped ColumnSpec selection,

        @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
        List<String> orderBy,

        List<EmbedSpec> embed) {

    public static final String DESCENDING = " desc";

    static EmbedSpec of(Embed embed) {
        Map<String, String> on = new LinkedHashMap<>();
        embed.on().forEach(join -> on.put(join.parent().name(), join.child().name()));
        return new EmbedSpec(
                embed.name(),
                TableSelector.written(embed.table()),
                on,
                new PresentColumns(embed.mapping()).selection(),
                embed.orderBy().stream()
                        .map(order -> order.column().name() + (order.descending() ? DESCENDING : ""))
                        .toList(),
                embed.embeds().stream().map(EmbedSpec::of).toList());
    }

    static void check(List<EmbedSpec> embeds) {
        Refusals.forEach("embed", embeds, each -> Refusals.checkAll(each.selection::kept, () -> check(each.embed)));
    }
}
