package io.millrace.ui;

import io.millrace.model.pipeline.SettingsCheck;
import io.millrace.model.problem.Action;
import io.millrace.model.problem.Wording;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.ResourceBundle;

/**
 * Names each action by its button or page, and each setting by its label in {@code ui/settings.properties}
 * or in its source's declaration.
 *
 * @param inDocument whether the reader edits a pipeline document rather than a form, and so knows a setting by its key
 */
record UiWording(boolean inDocument) implements Wording {
    private static final ResourceBundle LABELS = ResourceBundle.getBundle("ui.settings", Locale.ROOT);

    @Override
    public String action(Action action, List<String> ids) {
        return switch (action) {
            case START -> "press Start";
            case REDO -> "press Redo";
            case REDO_WITHOUT_COPY -> "press Redo and choose “Skip to now”";
            case COPY_ONCE -> "press “Copy only”";
            case END_MAINTENANCE -> "press “End maintenance”";
            case CANCEL_VERIFICATION -> "press Stop on the Verify tab";
            case SET_CREDENTIALS -> "fill in its connection on the Connections tab";
            case LIST_PIPELINES -> "open the Pipelines page";
            case LIST_AGENTS -> "open the Connections tab";
            case LIST_ENTITIES -> "open the Overview tab";
            case LIST_SCHEDULES -> "open the Schedules tab";
            case LIST_WEBHOOKS -> "open the Webhooks page";
            case LIST_REPLICAS -> "send GET /replicas to the API";
        };
    }

    @Override
    public String setting(String key) {
        return label(key).map(label -> "“" + label + "”").orElse(key);
    }

    @Override
    public String change(String key, String value) {
        if (label(key).isPresent() && (value.equals("true") || value.equals("false"))) {
            return (value.equals("true") ? "turn on " : "turn off ") + setting(key);
        }
        String option = key + "." + value;
        return Wording.super.change(key, label(option).isPresent() ? setting(option) : value);
    }

    private Optional<String> label(String key) {
        if (inDocument) {
            return Optional.empty();
        }
        return LABELS.containsKey(key)
                ? Optional.of(LABELS.getString(key))
                : SettingsCheck.find(key).map(setting -> setting.labels().get("label"));
    }
}
