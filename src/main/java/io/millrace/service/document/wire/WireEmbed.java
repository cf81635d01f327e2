package io.millrace.service.document.wire;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.service.validation.ColumnChoice;
import io.millrace.service.validation.EmbedDraft;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One entry of an entity's {@code embed}, in requests and in answers. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record WireEmbed(
        String as,
        String table,

        @Schema(description = "From the outer table's columns to the embedded one's; the foreign key if left out")
        @JsonSetter(contentNulls = Nulls.FAIL)
        Map<String, String> on,

        @JsonSetter(nulls = Nulls.SET) @Nullable List<String> columns,
        List<String> exclude,
        @JsonSetter(contentNulls = Nulls.FAIL) Map<String, String> rename,

        @JsonFormat(with = JsonFormat.Feature.ACCEPT_SINGLE_VALUE_AS_ARRAY)
        List<String> orderBy,

        List<WireEmbed> embed,
        @JsonAnySetter @JsonAnyGetter @Schema(hidden = true) Map<String, @Nullable Object> others) {

    public static WireEmbed of(EmbedDraft draft) {
        ColumnChoice choice = draft.columns();
        return new WireEmbed(
                draft.as(),
                draft.table(),
                draft.on(),
                choice.keep(),
                choice.exclude(),
                choice.rename(),
                draft.orderBy(),
                draft.embeds().stream().map(WireEmbed::of).toList(),
                Map.of());
    }

    public EmbedDraft toDraft() {
        ShortForm.refuseUnknown(others.keySet(), "An 'embed'", ShortForm.fieldsOf(WireEmbed.class));
        return new EmbedDraft(
                as,
                table,
                on,
                new ColumnChoice(ShortForm.kept(columns), exclude, rename, List.of()),
                orderBy,
                embed.stream().map(WireEmbed::toDraft).toList());
    }
}
