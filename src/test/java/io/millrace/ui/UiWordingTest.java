package io.millrace.ui;

import static io.millrace.model.problem.Fix.action;
import static io.millrace.model.problem.Fix.set;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.problem.Action;
import io.millrace.model.problem.Fix;
import org.junit.jupiter.api.Test;

class UiWordingTest {
    private static final Fix FIX =
            Fix.of("{}, {} or {}.", action(Action.REDO), set("onTargetLoss", "REBUILD"), set("enableTls", false));

    @Test
    void aFormsReaderGetsButtonsAndLabels() {
        assertThat(FIX.describe(new UiWording(false)))
                .isEqualTo("Press Redo, set “If Redis loses data” to “Copy again” or turn off “Use TLS”.");
    }

    @Test
    void aSettingOfASourceHasTheLabelThatTheSourceDeclares() {
        assertThat(new UiWording(false).setting("authSource")).isEqualTo("“Authentication database”");
    }

    @Test
    void aDocumentsReaderGetsButtonsAndKeys() {
        assertThat(FIX.describe(new UiWording(true)))
                .isEqualTo("Press Redo, set onTargetLoss to REBUILD or set enableTls to false.");
    }
}
