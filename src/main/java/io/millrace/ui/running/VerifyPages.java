package io.millrace.ui.running;

import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.status.VerificationReport;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.PipelineService;
import io.millrace.service.orchestration.VerificationService;
import io.millrace.ui.Badge;
import java.time.Instant;
import java.util.List;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.servlet.ModelAndView;

/** Shows a pipeline's latest verifications, and cancels one. */
@Controller
@RequestMapping("/ui/pipelines/{pipelineId}/verify")
class VerifyPages {
    private final PipelineService pipelines;
    private final VerificationService verifications;

    VerifyPages(PipelineService pipelines, VerificationService verifications) {
        this.pipelines = pipelines;
        this.verifications = verifications;
    }

    @RequiresPermission(Permission.VIEW)
    @GetMapping
    ModelAndView reports(@PathVariable String pipelineId) {
        return new ModelAndView(
                "running/verify",
                "view",
                new Reports(
                        pipelines.get(pipelineId),
                        verifications.recent(pipelineId).stream()
                                .map(RunView::of)
                                .toList()));
    }

    @RequiresPermission(Permission.MANAGE)
    @PostMapping("/{verificationId}/cancel")
    String cancelVerification(@PathVariable String pipelineId, @PathVariable String verificationId) {
        verifications.cancel(pipelineId, verificationId);
        return "redirect:/ui/pipelines/{pipelineId}/verify";
    }

    public record Reports(Pipeline pipeline, List<RunView> runs) {}

    public record RunView(String title, Instant startedAt, Badge outcome, VerificationReport report, List<Kind> kinds) {
        static RunView of(VerificationService.Run run) {
            VerificationReport report = run.report();
            return new RunView(
                    (run.repair() ? "Repair of " : "Verification of ") + NumberFormats.entities(run.entities()),
                    run.startedAt(),
                    outcomeOf(report),
                    report,
                    List.of(
                            new Kind("Missing", report.missing()),
                            new Kind("Stale", report.stale()),
                            new Kind("Extra", report.extra())));
        }

        /**
         * Counts the rows and keys that were not judged. Entities that were not compared are named in the notes
         * instead.
         */
        public long notJudged() {
            VerificationReport.Unjudged unjudged = report.unjudged();
            return unjudged.behind() + unjudged.absent() + unjudged.spared();
        }

        public boolean running() {
            return report.state() == VerificationReport.State.RUNNING;
        }
    }

    public record Kind(String label, VerificationReport.Found found) {}

    private static Badge outcomeOf(VerificationReport report) {
        return switch (report.verdict()) {
            case RUNNING -> new Badge("Running", "info");
            case FAILED -> new Badge("Not finished", "bad");
            case DIFFERS -> new Badge("Differences", "warn");
            case INCOMPLETE -> new Badge("Not all judged", "warn");
            case REPAIRED -> new Badge("Repaired", "ok");
            case CLEAN -> new Badge("No differences", "ok");
        };
    }
}
