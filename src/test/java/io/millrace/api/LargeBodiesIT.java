package io.millrace.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.ApiClient.Response;
import io.millrace.fixture.MillraceProcess;
import io.millrace.fixture.PageClient;
import io.millrace.fixture.Scenario;
import io.millrace.fixture.Waits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The service has a heap of 256 MB. */
class LargeBodiesIT {
    private static final int LARGE = 14_500_000;

    @AutoClose
    private static final MillraceProcess MILLRACE = MillraceProcess.start();

    private final ApiClient api = MILLRACE.api();

    @AfterEach
    void theHeapWasEnough() {
        assertThat(MILLRACE.log()).doesNotContain("OutOfMemoryError");
    }

    @Test
    void largeBodiesAtOnceTakeTurnsWhileDeliveryGoesOn() {
        try (Scenario shop = Scenario.on(MILLRACE).intoHashes()) {
            shop.sql("CREATE TABLE t (id int PRIMARY KEY)");
            shop.replicate("public.t");
            String entity = "{\"table\":\"public.absent\",\"columns\":["
                    + IntStream.range(0, 190)
                            .mapToObj(i -> "\"column_%05d\"".formatted(i))
                            .collect(joining(","))
                    + "]}";
            byte[] entities = filled("{\"entities\":[", entity, "]}", LARGE);
            String path = shop.pipeline().path("/config/entities");

            List<Response> answers = atOnce(Stream.of(
                    api.request(path).PUT(BodyPublishers.ofByteArray(entities)),
                    api.request(path).PUT(BodyPublishers.ofByteArray(entities)),
                    api.request(path).PUT(chunked(entities)),
                    api.request(path).PUT(chunked(entities)),
                    api.request("/pipelines/apply").POST(BodyPublishers.ofByteArray(entities)),
                    api.request("/pipelines/apply").POST(BodyPublishers.ofByteArray(filled("x: [", "€", "]", LARGE))),
                    api.request(shop.pipeline().path("/agents/" + shop.sourceId() + "/config/certificate/cert-store"))
                            .PUT(BodyPublishers.ofByteArray(entities)),
                    mcp(filled(mcpCall("[\""), "a", "\"]}}}", 3_000_000))));

            assertThat(answers)
                    .allSatisfy(answer ->
                            assertThat(answer.status()).as(answer.call()).isIn(200, 400, 429));
            shop.sql("INSERT INTO t VALUES (1)");
            shop.awaitHashesMatch("t");
        }
    }

    @Test
    void aBodyThatWouldOutgrowTheHeapOnceParsedIsRefused() {
        for (String value : List.of("\"a\"", "{\"a\":\"b\"}", "[[[[]]]]")) {
            assertOutgrows(
                    api.request("/pipelines").POST(BodyPublishers.ofByteArray(filled("{\"x\":[", value, "]}", LARGE))));
        }
        assertOutgrows(mcp(filled(mcpCall("["), "{}", "]}}}", LARGE)));
    }

    @Test
    void documentsThatGrowFarBeyondTheirTextTakeTurns() {
        PageClient pages = new PageClient(MILLRACE.anonymous());
        pages.logIn("admin", MillraceProcess.PASSWORD);
        String token = pages.csrfToken();
        String dense = new String(filled("x: [", "a", "]", 700_000), UTF_8);

        List<CompletableFuture<Response>> answers = IntStream.range(0, 8)
                .mapToObj(i -> CompletableFuture.supplyAsync(
                        () -> pages.copyFor(MILLRACE.anonymous())
                                .send(pages.form("/ui/import", Map.of("text", dense))
                                        .header("X-CSRF-TOKEN", token)),
                        task -> new Thread(task).start()))
                .toList();

        assertThat(answers)
                .allSatisfy(answer -> assertThat(answer.join().status()).isIn(200, 429));
    }

    @Test
    void aStrangerCannotSendALargeForm() {
        PageClient pages = new PageClient(MILLRACE.anonymous());

        Response answer = pages.logIn("admin", "x".repeat(20_000));

        assertThat(answer.status()).isEqualTo(413);
        assertThat(answer.body()).contains("16 KiB");
    }

    @Test
    void whileOneUploadStandsStillOthersGet429AndSmallRequestsPass() throws IOException {
        byte[] medium = ("{\"name\":7}" + " ".repeat(100_000) + "x").getBytes(UTF_8);
        HttpRequest.Builder another = api.request("/pipelines").POST(BodyPublishers.ofByteArray(medium));
        try (Socket upload = new Socket(InetAddress.getLoopbackAddress(), MILLRACE.port())) {
            upload.getOutputStream()
                    .write(
                            "POST /pipelines HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n{"
                                    .formatted(api.token(), LARGE)
                                    .getBytes(UTF_8));

            Response refused = Waits.await().until(() -> api.send(another), answer -> answer.status() == 429);

            assertThat(refused.headers().firstValue("Retry-After")).isPresent();
            assertThat(api.send(api.request("/pipelines").POST(chunked("{".getBytes(UTF_8))))
                            .status())
                    .isEqualTo(400);
        }
        assertThat(api.send(another).status()).isEqualTo(400);
    }

    private void assertOutgrows(HttpRequest.Builder request) {
        Response answer = api.send(request);
        assertThat(answer.status()).isEqualTo(413);
        assertThat(answer.body()).contains("once it is parsed", "-Xmx");
    }

    private List<Response> atOnce(Stream<HttpRequest.Builder> requests) {
        return requests
                .map(request ->
                        CompletableFuture.supplyAsync(() -> api.send(request), task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
    }

    private HttpRequest.Builder mcp(byte[] body) {
        return api.request("/mcp")
                .header("Content-Type", "application/json")
                .header("Accept", "application/json, text/event-stream")
                .POST(BodyPublishers.ofByteArray(body));
    }

    private static String mcpCall(String opening) {
        return "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"list_pipelines\","
                + "\"arguments\":{\"x\":" + opening;
    }

    /** The item is repeated, with commas, until the whole has about that many bytes. */
    private static byte[] filled(String opening, String item, String closing, int bytes) {
        int count = bytes / (item.getBytes(UTF_8).length + 1);
        return (opening + (item + ",").repeat(count - 1) + item + closing).getBytes(UTF_8);
    }

    private static BodyPublisher chunked(byte[] body) {
        return BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body));
    }
}
