package io.millrace.service.spec;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Route;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a route writes besides plain columns. Core Hub's long form has the same fields in its {@code customProperties}.
 *
 * @param where blank for all rows
 * @param computed expressions by name, in the order in which they are written
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record ContentSpec(
        @Schema(description = "A condition in CEL, such as row.country == 'IT'")
        String where,

        @Schema(description = "More fields, each with an expression in CEL") @JsonSetter(contentNulls = Nulls.FAIL)
        Map<String, String> computed,

        List<OutputSpec> outputs,
        List<EmbedSpec> embed) {

    public static final ContentSpec NONE = new ContentSpec("", Map.of(), List.of(), List.of());

    public ContentSpec {
        where = where.isBlank() ? "" : where;
    }

    public static ContentSpec of(Route route) {
        Mapping mapping = route.mapping();
        Map<String, String> computed = new LinkedHashMap<>();
        mapping.computed()
                .forEach(value -> computed.put(value.name(), value.expression().text()));
        return new ContentSpec(
                mapping.filter().map(Mapping.Expression::text).orElse(""),
                computed,
                route.outputs().stream().map(OutputSpec::of).toList(),
                mapping.embeds().stream().map(EmbedSpec::of).toList());
    }

    public ContentSpec withExpressions(String nextWhere, Map<String, String> nextComputed) {
        return new ContentSpec(nextWhere, nextComputed, outputs, embed);
    }

    public ContentSpec withEmbed(List<EmbedSpec> next) {
        return new ContentSpec(where, computed, outputs, next);
    }

    public boolean hasExpressionsOf(ContentSpec other) {
        return where.equals(other.where)
                && List.copyOf(computed.entrySet()).equals(List.copyOf(other.computed.entrySet()));
    }

    public List<Output> toOutputs() {
        return Refusals.each("outputs", outputs, OutputSpec::toOutput);
    }
}
