package io.millrace.security;

import static io.millrace.security.OidcAndReplicasIT.assertAnswer;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.TestUser;
import io.millrace.fixture.Waits;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class UsersIT {
    private final MillraceProcess millrace = MillraceProcess.shared();
    private final ApiClient admin = millrace.api();

    @Test
    void anAccountIsFoundInAnyLetterCaseAndItsSuccessorInheritsNothing() {
        Map<String, String> ada =
                Map.of("username", " Ada@example.org ", "password", "größe & 100%", "role", "manager");
        assertThat(admin.post("/users", ada).ok().body())
                .isEqualTo("{\"username\":\"Ada@example.org\",\"role\":\"MANAGER\"}");
        TestUser user = new TestUser(millrace.anonymous(), "ada@EXAMPLE.org ", "größe & 100%");
        ApiClient login = user.api();
        ApiClient token = user.apiToken("READ");
        user.pages().get("/ui/account").ok();
        assertAnswer(
                admin.post(
                        "/users", Map.of("username", "ADA@example.org", "password", "long enough", "role", "VIEWER")),
                409,
                "already");

        admin.delete("/users/ada@example.org").ok();
        assertAnswer(admin.get("/users/ada@example.org"), 404, "no user");
        admin.post("/users", ada).ok();

        assertThat(login.get("/auth/me").status()).isEqualTo(401);
        assertThat(token.get("/auth/me").status()).isEqualTo(401);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            POST /users       | {"password": "long enough", "role": "VIEWER"}                    | 'username' is missing
            POST /users       | {"username": "a/b", "password": "long enough", "role": "VIEWER"} | cannot be a username
            POST /users       | {"username": "a", "password": "short", "role": "VIEWER"}         | at least 8
            POST /users       | {"username": "a", "password": "long enough"}                     | 'role' is missing
            POST /users       | {"username": "a", "password": "long enough", "role": "MONITOR"}  | SUPER_ADMIN, MANAGER, VIEWER
            PUT /users/admin  | {"username": "root", "role": "SUPER_ADMIN"}                      | cannot be renamed
            PUT /users/admin  | {"password": "<hidden>"}                                         | mask of a secret
            PUT /users/admin  | {"rolle": "VIEWER"}                                              | neither 'role' nor
            POST /api-tokens  | {"scope": "READ"}                                                | 'name' is missing
            POST /api-tokens  | {"name": "a", "expiresInDay": 1}                                 | Did you mean 'expiresInDays'
            POST /api-tokens  | {"name": "a", "expiresInDays": 0}                                | next 366 days
            POST /api-tokens  | {"name": "a", "expiresInDays": 2000000000}                       | next 366 days
            """)
    void badInputIsRefusedWithItsCause(String call, String body, String words) {
        String[] methodAndPath = call.split(" ", 2);

        assertAnswer(admin.send(methodAndPath[0], methodAndPath[1], body), 400, words);
    }

    @Test
    void aTokenIsShownOnceStoredHashedAndRevoked() throws IOException {
        TestUser owner = TestUser.create(millrace, "MANAGER");
        ApiClient login = owner.api();
        JsonNode made = login.post("/api-tokens", Map.of("name", "kept-in-the-clear"))
                .ok()
                .json();
        ApiClient token = new ApiClient(login.url(), made.required("apiToken").asString());
        String path = "/api-tokens/" + made.required("id").asString();

        assertAnswer(token.get("/api-tokens/current-scope"), 200, "\"READ\"", "gluesync.api_read");
        assertThat(login.get("/api-tokens").body()).contains("lastUsedAt").doesNotContain(token.token());
        assertThat(Files.readString(millrace.dataFolder().resolve("store.db"), ISO_8859_1)
                        + Files.readString(millrace.dataFolder().resolve("store.db-wal"), ISO_8859_1))
                .contains("kept-in-the-clear")
                .doesNotContain(token.token(), owner.password());

        ApiClient viewer = TestUser.create(millrace, "VIEWER").api();
        assertAnswer(viewer.delete(path), 404, "no API token");
        assertAnswer(viewer.post("/api-tokens", Map.of("name", "more", "scope", "WRITE")), 400, "cannot write");
        admin.delete("/users/" + owner.username() + path).ok();
        assertAnswer(token.get("/auth/me"), 401, "revoked");
    }

    @Test
    void aTokenExpires() {
        Instant soon = Instant.now().plusSeconds(2);
        JsonNode made = admin.post("/api-tokens", Map.of("name", "brief", "expiresAt", soon.toString()))
                .ok()
                .json();
        ApiClient token = new ApiClient(admin.url(), made.required("apiToken").asString());

        Waits.await().until(() -> token.get("/auth/me").status() == 401);

        assertThat(Instant.now()).isAfter(soon.minusMillis(1));
    }
}
