package io.millrace.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OidcPropertiesTest {
    private static final String ISSUER = "https://id.invalid";

    @Test
    void aClaimNamedByAUrlMayHoldOneValueOrSeveral() {
        OidcProperties properties = properties(ISSUER, "client", List.of("Data Team"));

        assertThat(properties.role(Map.of("https://example.org/roles", "Data Team")))
                .hasValue(Role.VIEWER);
        assertThat(properties.role(Map.of("https://example.org/roles", List.of(7, "Data Team"))))
                .hasValue(Role.VIEWER);
        assertThat(properties.role(Map.of("https://example.org/roles", "Data"))).isEmpty();
        assertThat(properties.role(Map.of())).isEmpty();
    }

    @Test
    void theNameFallsBackToTheEmailAndTheSubject() {
        OidcProperties properties = properties(ISSUER, "client", List.of("staff"));

        assertThat(properties.username(Map.of("sub", "1", "email", "a@example.org")))
                .isEqualTo("oidc:a@example.org");
        assertThat(properties.username(Map.of("sub", "1", "preferred_username", " ")))
                .isEqualTo("oidc:1");
    }

    @Test
    void settingsThatCannotWorkOrAreUnsafeAreRefused() {
        assertThatThrownBy(properties(ISSUER, "", List.of("staff"))::check).hasMessageContaining("Set both");
        assertThatThrownBy(properties(ISSUER, "client", List.of())::check).hasMessageContaining("nobody could log in");
        assertThatThrownBy(properties("http://localhost.invalid", "client", List.of("staff"))::check)
                .hasMessageContaining("https://");
    }

    private static OidcProperties properties(String issuer, String clientId, List<String> viewers) {
        return new OidcProperties(
                issuer,
                clientId,
                "",
                "",
                List.of(),
                "preferred_username",
                "https://example.org/roles",
                List.of(),
                List.of(),
                viewers);
    }
}
