package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Route;
import io.millrace.service.document.wire.WireEmbed;
import io.millrace.service.document.wire.WireOutput;
import io.millrace.service.validation.Shaping;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where the long form holds what is Millrace's own: the short form's shaping fields, and beside them the settings. */
record CustomProperties(
        String where,
        @JsonSetter(contentNulls = Nulls.FAIL) Map<String, String> computed,
        List<WireOutput> outputs,
        List<WireEmbed> embed,
        @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> settings) {
    static final CustomProperties NONE = new CustomProperties("", Map.of(), List.of(), List.of(), Map.of());

    static Map<String, Object> show(Route route, AgentKind kind) {
        Shaping shaping = Shaping.of(route);
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("where", shaping.where());
        shown.put("computed", shaping.computed());
        shown.put("outputs", shaping.outputs().stream().map(WireOutput::of).toList());
        shown.put("embed", shaping.embeds().stream().map(WireEmbed::of).toList());
        shown.values().removeIf(CoreHubFormat::isUnused);
        shown.putAll(CoreHubSettings.show(route.settings(), kind));
        return shown;
    }

    Shaping shaping() {
        return new Shaping(
                where.isBlank() ? "" : where,
                computed,
                outputs.stream().map(WireOutput::toOutput).toList(),
                embed.stream().map(WireEmbed::toDraft).toList());
    }
}
