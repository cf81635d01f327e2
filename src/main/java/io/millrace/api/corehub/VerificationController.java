package io.millrace.api.corehub;

import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.status.VerificationReport;
import io.millrace.security.Audited;
import io.millrace.security.Permission;
import io.millrace.security.RequiresPermission;
import io.millrace.service.orchestration.VerificationService;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Shows a verification's report, and cancels a verification. {@link CommandController} starts one. */
@Tag(name = "Commands")
@RestController
@RequestMapping("/pipelines/{pipelineId}")
class VerificationController {
    private final VerificationService verifications;

    VerificationController(VerificationService verifications) {

        this.verifications = verifications;
    }

    @Operation(summary = "What a verification has found")
    @RequiresPermission(Permission.VIEW)
    @GetMapping("/verifications/{verificationId}")
    ReportView report(@PathVariable String pipelineId, @PathVariable String verificationId) {
        return ReportView.of(verifications.report(pipelineId, verificationId));
    }

    @Operation(summary = "End a verification early")
    @RequiresPermission(Permission.MANAGE)
    @Audited("Cancel verification")
    @DeleteMapping("/verifications/{verificationId}")
    @ResponseStatus(HttpStatus.ACCEPTED)
    void cancel(@PathVariable String pipelineId, @PathVariable String verificationId) {
        verifications.cancel(pipelineId, verificationId);
    }

    record ReportView(
            String verificationId,
            VerificationReport.State state,
            VerificationReport.Verdict verdict,
            long checked,
            long missing,
            long stale,
            long extra,
            long repaired,
            long inFlight,
            VerificationReport.Unjudged unjudged,
            Samples samples,
            List<String> notes,
            @Nullable String message,
            @Nullable Fix remedy) {

        static ReportView of(VerificationReport report) {
            Problem failure = report.failure();
            return new ReportView(
                    report.id(),
                    report.state(),
                    report.verdict(),
                    report.checked(),
                    report.missing().count(),
                    report.stale().count(),
                    report.extra().count(),
                    report.repaired(),
                    report.inFlight(),
                    report.unjudged(),
                    new Samples(
                            report.missing().samples(),
                            report.stale().samples(),
                            report.extra().samples()),
                    report.notes(),
                    failure == null ? null : failure.message(),
                    failure == null ? null : failure.fix());
        }
    }

    record Samples(List<String> missing, List<String> stale, List<String> extra) {}
}
