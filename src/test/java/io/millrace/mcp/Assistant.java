package io.millrace.mcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.ApiClient;
import io.millrace.fixture.Loopback;
import io.millrace.fixture.MillraceProcess;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The SDK's client, with a token. */
record Assistant(McpSyncClient client) implements AutoCloseable {
    static Assistant connect(MillraceProcess millrace, String token) {
        McpSyncClient client = McpClient.sync(
                        HttpClientStreamableHttpTransport.builder("http://" + Loopback.address(millrace.port()))
                                .requestBuilder(HttpRequest.newBuilder().header("Authorization", "Bearer " + token))
                                .build())
                .initializationTimeout(Duration.ofMinutes(1))
                .requestTimeout(Duration.ofMinutes(1))
                .build();
        client.initialize();
        return new Assistant(client);
    }

    JsonNode ask(String tool, Map<String, Object> arguments) {
        return ApiClient.JSON.readTree(text(tool, arguments));
    }

    String text(String tool, Map<String, Object> arguments) {
        return call(tool, arguments, false);
    }

    String refusal(String tool, Map<String, Object> arguments) {
        return call(tool, arguments, true);
    }

    private String call(String tool, Map<String, Object> arguments, boolean fails) {
        CallToolResult result = client.callTool(
                CallToolRequest.builder(tool).arguments(arguments).build());
        String text = ((TextContent) result.content().get(0)).text();
        assertThat(result.isError()).as(text).isEqualTo(fails);
        return text;
    }

    @Override
    public void close() {
        client.close();
    }
}
