package io.millrace.ui.setup;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.Pipeline;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.web.servlet.ModelAndView;

/**
 * What surrounds a screen. Under /ui/setup that is the wizard with its steps, and under /ui/pipelines the pipeline's tabs.
 *
 * @param pipeline null on the first screen, before there is one
 * @param file the one that defines the pipeline, which makes it read-only here
 */
record WizardFrame(
        @Nullable Pipeline pipeline,
        boolean wizard,
        Step step,
        @Nullable String file) {
    static final String WIZARD = "/ui/setup/{pipelineId}";
    static final String LATER = "/ui/pipelines/{pipelineId}";

    enum Step {
        SOURCE("Source", "connections"),
        TARGETS("Redis", "connections"),
        NAME("Name", "connections"),
        TABLES("Tables", "tables"),
        LIVE("Live data", "overview");

        private final String label;
        private final String tab;

        Step(String label, String tab) {
            this.label = label;
            this.tab = tab;
        }
    }

    /** @param path null unless the step is done */
    record StepLink(String label, @Nullable String path, boolean current) {}

    Pipeline existing() {
        return Objects.requireNonNull(pipeline);
    }

    WizardFrame at(Step other) {
        return new WizardFrame(pipeline, wizard, other, file);
    }

    /** What the paths of this pipeline's screens begin with. */
    public String base() {
        return pipeline == null ? "/ui/setup" : (wizard ? "/ui/setup/" : "/ui/pipelines/") + pipeline.id();
    }

    public String tab() {
        return step.tab;
    }

    public List<StepLink> steps() {
        return Arrays.stream(Step.values())
                .map(each -> new StepLink(each.label, each.compareTo(step) < 0 ? pathOf(each) : null, each == step))
                .toList();
    }

    /** Where a screen leads that is left without saving. */
    public String back() {
        Step previous = EnumSet.range(Step.SOURCE, step).stream()
                .filter(each -> each != step)
                .max(Comparator.naturalOrder())
                .orElse(step);
        return wizard ? pathOf(previous) : base() + "/connections";
    }

    /** Whether nothing has ever been started, so that discarding it loses no more than what was typed. */
    public boolean unfinished() {
        return pipeline != null && file == null && isUnfinished(pipeline);
    }

    static boolean isUnfinished(Pipeline pipeline) {
        return pipeline.entities().stream().allMatch(WizardFrame::isUnstarted);
    }

    static boolean isUnstarted(Entity entity) {
        return entity.desiredState().mode() == DesiredState.Mode.NEW;
    }

    String pathOf(Step wanted) {
        return base()
                + switch (wanted) {
                    case SOURCE -> agentPath(existing().source());
                    case TARGETS -> agentPath(existing().targets().stream().findFirst());
                    case NAME -> "/name";
                    case TABLES -> "/tables";
                    case LIVE -> "/live";
                };
    }

    /** The first screen that still has something to ask. */
    String resume() {
        Pipeline draft = existing();
        Optional<Agent> incomplete = draft.agents().stream()
                .filter(agent -> agent.credentials() == null)
                .findFirst();
        if (incomplete.isPresent()
                || draft.source().isEmpty()
                || draft.targets().isEmpty()) {
            return base() + agentPath(incomplete);
        }
        if (draft.entities().isEmpty()) {
            return pathOf(Step.NAME);
        }
        return isUnfinished(draft) ? base() + "/shape" : pathOf(Step.LIVE);
    }

    /** Its model has {@code frame} and {@code page}. */
    ModelAndView show(String template, Object page) {
        return new ModelAndView("setup/" + template, Map.of("frame", this, "page", page));
    }

    private static String agentPath(Optional<Agent> agent) {
        return "/agents/" + agent.map(Agent::id).orElse("new");
    }
}
