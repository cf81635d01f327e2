package io.millrace.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.model.pipeline.Secret;
import io.swagger.v3.core.converter.ModelConverters;
import io.swagger.v3.core.util.Json31;
import io.swagger.v3.oas.models.Components;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.examples.Example;
import io.swagger.v3.oas.models.info.Info;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.MediaType;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import io.swagger.v3.oas.models.security.SecurityRequirement;
import io.swagger.v3.oas.models.security.SecurityScheme;
import io.swagger.v3.oas.models.tags.Tag;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.stream.Stream;
import org.springdoc.core.customizers.OpenApiCustomizer;
import org.springdoc.core.utils.SpringDocUtils;
import org.springframework.boot.info.BuildProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.io.ClassPathResource;

/** The OpenAPI document. Its examples are in {@code api-examples.json}, under the ids of their operations. */
@Configuration(proxyBeanMethods = false)
class OpenApiConfiguration {
    private static final String INTRODUCTION = """
            Millrace keeps Redis in step with a database.

            1. Call `POST /authentication/login`, press **Authorize** and paste the `apiToken`.
            2. Create a pipeline.
            3. Add a source and a target, and send the credentials of each.
            4. Save entities: the tables to keep in Redis.
            5. Call `sync/start`, and watch `entities-status`.""";

    @Bean
    OpenAPI openApi(BuildProperties build) {
        ProblemJson.describeIn(SpringDocUtils.getConfig().replaceWithClass(Secret.class, String.class));
        return new OpenAPI()
                .info(new Info().title("Millrace").version(build.getVersion()).description(INTRODUCTION))
                .components(new Components()
                        .addSecuritySchemes(
                                "token",
                                new SecurityScheme()
                                        .type(SecurityScheme.Type.HTTP)
                                        .scheme("bearer")))
                .addSecurityItem(new SecurityRequirement().addList("token"));
    }

    @Bean
    OpenApiCustomizer examplesAndErrors() {
        return document -> {
            document.setTags(Stream.of(
                            "Login",
                            "Pipelines",
                            "Agents",
                            "Discovery",
                            "Entities",
                            "Commands",
                            "Orchestration",
                            "Status",
                            "Rows",
                            "Notifications",
                            "Users")
                    .map(name -> new Tag().name(name))
                    .toList());
            ModelConverters.getInstance(true).read(ProblemDocument.class).forEach(document.getComponents()::addSchemas);
            JsonNode examples = examples();
            document.getPaths().values().stream()
                    .flatMap(path -> path.readOperations().stream())
                    .forEach(operation -> {
                        addErrorAnswer(operation);
                        examples.path(operation.getOperationId())
                                .forEachEntry((name, body) -> operation
                                        .getRequestBody()
                                        .getContent()
                                        .values()
                                        .forEach(type -> type.addExamples(name, new Example().value(body))));
                    });
        };
    }

    private static void addErrorAnswer(Operation operation) {
        operation
                .getResponses()
                .addApiResponse(
                        "default",
                        new ApiResponse()
                                .description("The cause of a failure, and its remedy")
                                .content(new Content()
                                        .addMediaType(
                                                "application/problem+json",
                                                new MediaType().schema(new Schema<>().$ref("ProblemDocument")))));
    }

    /** Read with Swagger's own Jackson, which is the one that writes the document. */
    private static JsonNode examples() {
        try (InputStream file = new ClassPathResource("api-examples.json").getInputStream()) {
            return Json31.mapper().readTree(file);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
