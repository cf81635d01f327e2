package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.service.validation.EntityDraft.KeyDraft;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** @param keys the source's names for the columns or, in the long form, their ids */
record KeyMappingRequest(
        String prefix,
        String suffix,
        @JsonSetter(nulls = Nulls.SET) @Nullable String separator,
        List<String> keys,
        @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {
    static final KeyMappingRequest NONE = new KeyMappingRequest("", "", null, List.of(), Map.of());

    KeyDraft toDraft(@Nullable String scope, @Nullable String collection) {
        others.forEach(CoreHubSettings::refuseIfUnsupported);
        return new KeyDraft(
                scope, collection, prefix, suffix, separator == null ? KeyNaming.DEFAULT_SEPARATOR : separator);
    }
}
