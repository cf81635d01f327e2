package io.millrace.model.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.pipeline.DesiredState.WriteMethod;
import org.junit.jupiter.api.Test;

class DesiredStateTest {
    private final DesiredState merging = DesiredState.NEW.copyOnce(WriteMethod.OVERWRITE);

    @Test
    void aPlainStartDoesNotMakeAWaitingMergeRemoveKeys() {
        assertThat(merging.start(null, WriteMethod.AUTOMATIC).writeMethod()).isEqualTo(WriteMethod.OVERWRITE);
        assertThat(merging.stop().start(null, WriteMethod.AUTOMATIC).writeMethod())
                .isEqualTo(WriteMethod.OVERWRITE);
    }

    @Test
    void aSingleReplacingCopyLeavesNoLeaveToRemoveKeys() {
        DesiredState started = DesiredState.NEW.copyOnce(WriteMethod.REPLACE).start(null, WriteMethod.AUTOMATIC);
        assertThat(started.writeMethod()).isEqualTo(WriteMethod.AUTOMATIC);
    }

    @Test
    void aStartThatAsksForACopyOrNamesAMethodHasItsOwn() {
        assertThat(merging.start(true, WriteMethod.AUTOMATIC).writeMethod()).isEqualTo(WriteMethod.AUTOMATIC);
        assertThat(merging.start(null, WriteMethod.REPLACE).writeMethod()).isEqualTo(WriteMethod.REPLACE);
    }
}
