package io.millrace.service.document;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.annotation.Nulls;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Setting;
import io.millrace.service.document.text.ValueOrReference;
import io.millrace.service.spec.SettingsAt;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.annotation.JsonSerialize;

/**
 * The source or a target as a document describes it: the API's credentials, custom credentials and settings together.
 */
record AgentEntry(
        @Schema(description = "What entities call a target; its type if left out")
        String name,

        @Schema(description = "Follows from connectionString; redis for a target") @Nullable
        AgentKind type,

        @Schema(description = "Such as postgresql://user@host:5432/shop or redis://host:6379/0") @Nullable
        ValueOrReference connectionString,

        @Nullable ValueOrReference host,

        @JsonSerialize(using = ValueOrReference.NumberWriter.class) @Nullable
        ValueOrReference port,

        List<HostEntry> additionalHosts,
        @Nullable ValueOrReference databaseName,
        @Nullable ValueOrReference username,
        @Nullable ValueOrReference password,
        String connectionName,
        boolean enableTls,
        boolean trustServerCertificate,
        String certificatePath,

        @Schema(description = "In place of certificatePath: PEM, or any such file in Base64") @Nullable
        ValueOrReference certificate,

        @Nullable ValueOrReference certificatePassword,
        String keyStorePath,

        @Schema(description = "In place of keyStorePath: PEM, or any such file in Base64") @Nullable
        ValueOrReference keyStore,

        @Nullable ValueOrReference keyStorePassword,

        @JsonUnwrapped @SettingsAt(Setting.Place.CREDENTIALS)
        Map<String, String> options,

        @SettingsAt(Setting.Place.AGENT) Map<String, String> settings) {

    /** The fields that no answer shows, and that may therefore be encrypted. */
    static final List<String> SECRETS =
            List.of("password", "certificate", "certificatePassword", "keyStore", "keyStorePassword");

    /** Reads the short form {@code source: postgres://...}. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static AgentEntry ofAddress(String connectionString) {
        return new AgentEntry(
                "",
                null,
                ValueOrReference.literal(connectionString),
                null,
                null,
                List.of(),
                null,
                null,
                null,
                "",
                false,
                false,
                "",
                null,
                null,
                "",
                null,
                null,
                Map.of(),
                Map.of());
    }

    /** Returns the values that may be references, by the names of their fields. */
    Map<String, ValueOrReference> valuesOrReferences() {
        Map<String, ValueOrReference> valuesOrReferences = new LinkedHashMap<>();
        valuesOrReferences.compute("connectionString", (field, none) -> connectionString);
        valuesOrReferences.compute("host", (field, none) -> host);
        valuesOrReferences.compute("port", (field, none) -> port);
        valuesOrReferences.compute("databaseName", (field, none) -> databaseName);
        valuesOrReferences.compute("username", (field, none) -> username);
        valuesOrReferences.compute("password", (field, none) -> password);
        valuesOrReferences.compute("certificate", (field, none) -> certificate);
        valuesOrReferences.compute("certificatePassword", (field, none) -> certificatePassword);
        valuesOrReferences.compute("keyStore", (field, none) -> keyStore);
        valuesOrReferences.compute("keyStorePassword", (field, none) -> keyStorePassword);
        return valuesOrReferences;
    }

    record HostEntry(
            @Schema(requiredMode = Schema.RequiredMode.REQUIRED) @JsonSetter(nulls = Nulls.FAIL)
            String host,

            @Nullable Long port) {}
}
