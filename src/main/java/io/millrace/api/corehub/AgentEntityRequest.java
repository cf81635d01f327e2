package io.millrace.api.corehub;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.change.Operation;
import io.millrace.service.spec.ContentSpec;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One side of an entity in the long form, with the fields of both older and newer clients. */
record AgentEntityRequest(
        String type,
        String agentId,
        @Nullable EntityType entityType,
        @Nullable TableReference table,
        @Nullable ObjectReference entityObject,
        List<ColumnReference> columns,
        List<ColumnReference> keys,
        @Nullable KeyMappingRequest keyMapping,
        @Nullable CustomProperties customProperties,
        @JsonSetter(contentNulls = Nulls.SKIP) Map<String, Map<String, @Nullable Object>> tablesProperties) {

    record EntityType(
            String type,
            boolean snapshotOnly,
            @JsonSetter(nulls = Nulls.SET) @Nullable List<Operation> allowedOperations,
            List<MatrixRow> columnsMappingMatrix,
            @Nullable ClauseFilter filter,
            List<FieldFunction> fieldFunctions,
            @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {
        static final EntityType NONE = new EntityType("", false, null, List.of(), null, List.of(), Map.of());
    }

    /** @param keys the ids or the names of the source's columns */
    record KeyMappingRequest(
            String prefix,
            String suffix,
            @JsonSetter(nulls = Nulls.SET) @Nullable String separator,
            List<String> keys,
            @JsonAnySetter @Schema(hidden = true) Map<String, @Nullable Object> others) {
        static final KeyMappingRequest NONE = new KeyMappingRequest("", "", null, List.of(), Map.of());
    }

    /** Holds what is Millrace's own: a route's content, and beside it the settings. */
    record CustomProperties(
            @JsonUnwrapped ContentSpec content,
            @Schema(hidden = true) Map<String, @Nullable Object> others) {
        static final CustomProperties NONE = new CustomProperties(ContentSpec.NONE, Map.of());

        CustomProperties {
            others = new HashMap<>();
        }

        /** See {@link EntityRequest#addOther}. */
        @JsonAnySetter
        void addOther(String name, @Nullable Object value) {
            others.put(name, value);
        }
    }

    record TableReference(String schema, String name) {}

    record ObjectReference(
            @JsonSetter(nulls = Nulls.SET) @Nullable String scope,
            @JsonSetter(nulls = Nulls.SET) @Nullable String collection) {}

    /** @param id 0 where the client sends none */
    record ColumnReference(long id, String name, String alias, boolean isPK, boolean isPrimaryKey) {
        long idOrUsual() {
            return id == 0 ? CoreHubFormat.idOf(name) : id;
        }
    }

    /**
     * One row of a {@code columnsMappingMatrix}. The lists take precedence over the single ids, in which 0 means none.
     */
    record MatrixRow(long sourceColumnId, long targetColumnId, List<Long> sourceColumnIds, List<Long> targetColumnIds) {
        List<Long> sources() {
            return either(sourceColumnIds, sourceColumnId);
        }

        List<Long> targets() {
            return either(targetColumnIds, targetColumnId);
        }

        private List<Long> either(List<Long> ids, long id) {
            return !sourceColumnIds.isEmpty() || !targetColumnIds.isEmpty() || id == 0 ? ids : List.of(id);
        }
    }

    CustomProperties properties() {
        return customProperties == null ? CustomProperties.NONE : customProperties;
    }

    List<String> clauses(Function<ColumnReference, String> sourceName) {
        ClauseFilter filter = options().filter();
        return filter == null ? List.of() : filter.conditions(sourceName);
    }

    EntityType options() {
        return entityType == null ? EntityType.NONE : entityType;
    }
}
