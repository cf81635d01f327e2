package io.millrace.ui.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.PipelineFiles;
import io.millrace.model.problem.ProblemException;
import io.millrace.security.AuditNote;
import io.millrace.security.Audited;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.document.ApplyResult;
import io.millrace.service.document.DocumentService;
import io.millrace.service.document.file.FileStatusBoard;
import io.millrace.ui.Flash;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.http.ContentDisposition;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.ModelAndView;

/** The page "As code", which shows a pipeline as a document and applies an edited one. */
@Controller
class CodePages {
    private static final String CODE = "/ui/pipelines/{pipelineId}/code";
    private static final String PAGE = "document/code";
    /** A longer list of differences would only slow the browser down. */
    private static final int MOST_ROWS = 500;

    private static final String STARTER = """
            name: shop
            source:
              connectionString: postgresql://millrace@localhost:5432/shop
              password: secret
            targets:
              - connectionString: redis://localhost:6379/0
            entities:
              - table: public.*
                followNewTables: true
            """;

    private final DocumentService documents;
    private final PipelineService pipelines;
    private final PipelineFiles origins;
    private final FileStatusBoard files;

    CodePages(DocumentService documents, PipelineService pipelines, PipelineFiles origins, FileStatusBoard files) {
        this.documents = documents;
        this.pipelines = pipelines;
        this.origins = origins;
        this.files = files;
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping("/ui/import")
    ModelAndView blank() {
        return new ModelAndView(PAGE, Map.of("text", STARTER, "action", "/ui/import"));
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping(CODE)
    ModelAndView show(@PathVariable String pipelineId) {
        Pipeline pipeline = pipelines.get(pipelineId);
        return new ModelAndView(PAGE)
                .addObject("pipeline", pipeline)
                .addObject("origin", origins.originOf(pipelineId).orElse(null))
                .addObject(
                        "text", documents.export(pipelineId, DocumentService.Format.YAML, DocumentService.Secrets.OMIT))
                .addObject("action", "/ui/pipelines/" + pipeline.id() + "/code");
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping(CODE + "/download")
    ResponseEntity<byte[]> download(
            @PathVariable String pipelineId, @RequestParam(defaultValue = "false") boolean json) {
        return attachment(
                pipelineId,
                json ? DocumentService.Format.JSON : DocumentService.Format.YAML,
                DocumentService.Secrets.OMIT);
    }

    @RequiresPermission(Permission.MANAGE)
    @GetMapping(CODE + "/encrypted")
    ResponseEntity<byte[]> downloadWithSecrets(@PathVariable String pipelineId) {
        return attachment(pipelineId, DocumentService.Format.YAML, DocumentService.Secrets.ENCRYPTED);
    }

    @RequiresPermission(Permission.MANAGE)
    @Audited("Apply document")
    @PostMapping("/ui/import")
    ModelAndView applyByName(
            @RequestParam(defaultValue = "") String text,
            @RequestParam(defaultValue = "true") boolean dryRun,
            HttpServletResponse response) {
        return outcome(() -> documents.apply(text, dryRun), response);
    }

    @RequiresPermission(Permission.MANAGE)
    @Audited("Apply document")
    @PostMapping(CODE)
    ModelAndView apply(
            @PathVariable String pipelineId,
            @RequestParam(defaultValue = "") String text,
            @RequestParam(defaultValue = "true") boolean dryRun,
            HttpServletResponse response) {
        return outcome(() -> documents.applyTo(pipelineId, text, dryRun), response);
    }

    /** Renders the banners of failing files, which other pages include. It is empty while all files are applied. */
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/ui/pipeline-files")
    ModelAndView troubledFiles(@RequestParam(defaultValue = "") String pipelineId) {
        return new ModelAndView("document/files :: banners")
                .addObject(
                        "files",
                        files.all().stream()
                                .filter(file -> file.problem() != null
                                        && (pipelineId.isEmpty() || pipelineId.equals(file.pipelineId())))
                                .toList());
    }

    private static ModelAndView outcome(Supplier<ApplyResult> apply, HttpServletResponse response) {
        ModelAndView view = new ModelAndView("document/outcome :: outcome");
        try {
            ApplyResult result = apply.get();
            AuditNote.about("pipeline: " + result.name());
            if (result.applied()) {
                Flash.success(response, (result.created() ? "Created " : "Applied to ") + result.name() + ".");
                response.setHeader("HX-Redirect", "/ui/pipelines/" + result.pipelineId());
            }
            return view.addObject("result", result).addObject("most", MOST_ROWS);
        } catch (ProblemException refusal) {
            return view.addObject("problem", refusal.problem());
        }
    }

    private ResponseEntity<byte[]> attachment(
            String pipelineId, DocumentService.Format format, DocumentService.Secrets secrets) {
        String name = pipelines.get(pipelineId).name().replaceAll("[^\\w-]+", "-") + "."
                + format.name().toLowerCase(Locale.ROOT);
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_OCTET_STREAM)
                .header(
                        HttpHeaders.CONTENT_DISPOSITION,
                        ContentDisposition.attachment().filename(name).build().toString())
                .body(documents.export(pipelineId, format, secrets).getBytes(UTF_8));
    }
}
