package io.millrace.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.SettingType;
import io.millrace.model.problem.Refusal;
import io.millrace.security.AuditNote;
import io.millrace.security.Caller;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.document.ApplyResult;
import io.millrace.service.document.DocumentService;
import io.millrace.service.document.file.FileStatus;
import io.millrace.service.document.file.FileStatusBoard;
import io.millrace.service.document.text.YamlParser;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.ExampleObject;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.parameters.RequestBody;
import io.swagger.v3.oas.annotations.tags.Tag;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Applies and exports pipeline documents, and reports on the pipeline files. */
@Tag(name = "Pipelines")
@RestController
class DocumentController {
    private static final String EXAMPLE = """
            name: shop
            source:
              connectionString: postgresql://user:password@localhost:5432/shop
            targets:
              - connectionString: redis://localhost:6379/0
            entities:
              - table: public.*
            """;
    private static final List<String> APPLY_PARAMETERS = List.of("dryRun", "pipelineId");

    private final DocumentService documents;
    private final FileStatusBoard files;

    DocumentController(DocumentService documents, FileStatusBoard files) {
        this.documents = documents;
        this.files = files;
    }

    @Operation(summary = "Make a pipeline what a YAML or JSON document says, or show what that would change")
    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/pipelines/apply")
    ApplyResult applyDocument(
            @RequestBody(
                            content =
                                    @Content(
                                            mediaType = MediaType.APPLICATION_YAML_VALUE,
                                            schema = @Schema(type = "string"),
                                            examples =
                                                    @ExampleObject(name = "All tables of a schema", value = EXAMPLE)))
                    byte[] document,
            @RequestParam(defaultValue = "false") boolean dryRun,
            @RequestParam(defaultValue = "") String pipelineId,
            HttpServletRequest request) {
        // A slip such as ?dry_run=true must not apply the document.
        request.getParameterMap().forEach((name, values) -> {
            if (!APPLY_PARAMETERS.contains(name)) {
                throw Refusal.invalid(
                        "There is no parameter " + Refusal.quote(name) + ".", Refusal.suggest(name, APPLY_PARAMETERS));
            }
            if (values[0].isBlank()) {
                throw Refusal.invalid("'" + name + "' has no value.", "Give it one, as in ?dryRun=true.");
            }
        });
        String text = YamlParser.decode(document);
        ApplyResult result =
                pipelineId.isEmpty() ? documents.apply(text, dryRun) : documents.applyTo(pipelineId, text, dryRun);
        AuditNote.about("pipeline: " + result.name());
        return result;
    }

    @Operation(summary = "Give a pipeline as a document")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/pipelines/{pipelineId}/export")
    ResponseEntity<String> exportDocument(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "yaml") @Schema(allowableValues = {"yaml", "json"}) String format,
            @RequestParam(defaultValue = "omit") @Schema(allowableValues = {"omit", "encrypted"}) String secrets,
            @AuthenticationPrincipal Caller caller) {
        DocumentService.Format chosenFormat = choice("format", format, DocumentService.Format.class);
        DocumentService.Secrets chosenSecrets = choice("secrets", secrets, DocumentService.Secrets.class);
        if (chosenSecrets == DocumentService.Secrets.ENCRYPTED && !caller.may(Permission.MANAGE)) {
            throw new AccessDeniedException("Only those who may change pipelines get their secrets, even encrypted.");
        }
        return ResponseEntity.ok()
                .contentType(new MediaType(
                        chosenFormat == DocumentService.Format.JSON
                                ? MediaType.APPLICATION_JSON
                                : MediaType.APPLICATION_YAML,
                        UTF_8))
                .body(documents.export(pipelineId, chosenFormat, chosenSecrets));
    }

    @Operation(summary = "Show how each pipeline file stands")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/pipeline-files")
    List<FileStatus> listPipelineFiles() {
        return files.all();
    }

    @Operation(summary = "Give the JSON Schema of a pipeline document")
    @RequiresPermission(Permission.NONE)
    @GetMapping("/pipeline.schema.json")
    ResponseEntity<String> showDocumentSchema() throws IOException {
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_JSON)
                .body(new ClassPathResource("pipeline.schema.json").getContentAsString(UTF_8));
    }

    private static <E extends Enum<E>> E choice(String name, String given, Class<E> values) {
        SettingType<E> type = SettingType.choice(values);
        return type.parse(given)
                .orElseThrow(() -> Refusal.invalid(
                        "'" + name + "' cannot be " + Refusal.quote(given) + ".",
                        "It must be " + type.expectation() + "."));
    }
}
