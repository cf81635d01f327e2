package io.millrace.mcp;

import io.millrace.api.ApiJson;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import io.millrace.model.problem.Wording;
import io.millrace.security.Actor;
import io.millrace.security.Audit;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.stereotype.Component;
import org.springframework.transaction.TransactionException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** Runs an MCP tool if the caller may use it, and words every refusal so that an assistant can act on it. */
@Component
final class ToolRunner {
    private static final Logger log = LoggerFactory.getLogger(ToolRunner.class);
    private static final Wording WORDING = new McpWording();

    private final Map<String, Tool<?>> tools;
    private final JsonMapper json = ApiJson.mapper(WORDING);
    private final Audit audit;

    ToolRunner(HealthTools health, SourceTools source, CommandTools commands, Audit audit) {
        this.tools = Stream.of(health.all(), source.all(), commands.all())
                .flatMap(List::stream)
                .collect(Collectors.toUnmodifiableMap(Tool::name, tool -> tool));

        this.audit = audit;
    }

    List<McpSchema.Tool> descriptions() {
        return List.of(JsonMapper.shared()
                .readValue(ToolRunner.class.getResourceAsStream("/mcp-tools.json"), McpSchema.Tool[].class));
    }

    CallToolResult call(CallToolRequest request) {
        Caller caller = Caller.current().orElseThrow();
        Tool<?> tool = Objects.requireNonNull(tools.get(request.name()));
        if (!caller.may(tool.needs())) {
            audit.record(Actor.of(caller, Actor.Channel.MCP), tool.name(), "", "", Audit.Outcome.REFUSED);
            return failure(new Problem(
                    Problem.Code.PERMISSION,
                    "This token does not open " + tool.name() + ".",
                    "Rows take a Manager's token, and changes one that also has the scope WRITE."));
        }
        try {
            Object answer = run(tool, request);
            return CallToolResult.builder()
                    .addTextContent(answer instanceof String text ? text : json.writeValueAsString(answer))
                    .isError(false)
                    .build();
        } catch (ProblemException refusal) {
            return failure(refusal.problem());
        } catch (JacksonException unreadable) {
            return failure(ApiJson.explain(unreadable));
        } catch (DataAccessException | TransactionException storeAway) {
            log.warn(
                    "The store failed a tool: {}",
                    storeAway.getMostSpecificCause().getMessage());
            return failure(Refusal.STORE_UNREACHABLE);
        }
    }

    private <A extends Record> Object run(Tool<A> tool, CallToolRequest request) {
        return tool.work()
                .apply(json.convertValue(Objects.requireNonNullElse(request.arguments(), Map.of()), tool.arguments()));
    }

    private static CallToolResult failure(Problem problem) {
        return CallToolResult.builder()
                .addTextContent(Caller.readable(problem.describe(WORDING)))
                .isError(true)
                .build();
    }

    /**
     * The code of one tool. Its description and the schema of its arguments are under its name in {@code
     * mcp-tools.json}.
     *
     * @param work returns a text, or a record that is sent as JSON
     */
    record Tool<A extends Record>(String name, Permission needs, Class<A> arguments, Function<A, Object> work) {}
}
