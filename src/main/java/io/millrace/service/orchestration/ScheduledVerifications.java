package io.millrace.service.orchestration;

import io.millrace.model.problem.Problem;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.status.VerificationReport;
import io.millrace.service.orchestration.StoredSchedule.Outcome;
import io.millrace.service.orchestration.StoredSchedule.Run;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Starts a schedule's verification, and turns its report into the outcome of the run. */
@Component
final class ScheduledVerifications {

    /** If a run has no verification after this long, its replica died between recording the run and starting one. */
    private static final Duration TIME_TO_BEGIN = Duration.ofMinutes(1);

    private final CommandService commands;
    private final VerificationService verifications;

    ScheduledVerifications(CommandService commands, VerificationService verifications) {
        this.commands = commands;
        this.verifications = verifications;
    }

    Run begin(String pipelineId, Schedule schedule, Run run) {
        try {
            String id = commands.send(pipelineId, schedule.command(), schedule.selection())
                    .verificationId();
            return new Run(run.dueAt(), run.at(), Outcome.RUNNING, run.message(), id);
        } catch (ProblemException refusal) {
            Problem problem = refusal.problem();
            boolean temporary = problem.code() == Problem.Code.CONFLICT || problem.code() == Problem.Code.MAINTENANCE;
            return run.then(temporary ? Outcome.SKIPPED : Outcome.FAILED, problem.message());
        }
    }

    /** Returns the run with its outcome, or nothing while its verification still runs. */
    Optional<Run> ended(String pipelineId, Run run, Instant now) {
        Run interrupted = run.then(Outcome.FAILED, "Millrace stopped before the verification ended.");
        if (run.verificationId().isEmpty()) {
            return Optional.of(interrupted)
                    .filter(late -> run.at().plus(TIME_TO_BEGIN).isBefore(now));
        }
        try {
            VerificationReport report = verifications.report(pipelineId, run.verificationId());
            return report.state() == VerificationReport.State.RUNNING
                    ? Optional.empty()
                    : Optional.of(judge(run, report));
        } catch (ProblemException noLongerKept) {
            return Optional.of(interrupted);
        }
    }

    /** Reports only counts, because the samples and notes quote keys, which not every reader of a schedule may see. */
    private static Run judge(Run run, VerificationReport report) {
        return switch (report.verdict()) {
            case RUNNING -> run;
            case FAILED ->
                run.then(Outcome.FAILED, "The verification " + report.id() + " failed; its report has the cause.");
            case DIFFERS -> run.then(Outcome.DIFFERS, report.summary());
            case INCOMPLETE -> run.then(Outcome.INCOMPLETE, report.summary());
            case REPAIRED, CLEAN -> run.then(Outcome.DONE, report.summary());
        };
    }
}
