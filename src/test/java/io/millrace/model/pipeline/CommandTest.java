package io.millrace.model.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.pipeline.DesiredState.WriteMethod;
import org.junit.jupiter.api.Test;

class CommandTest {
    private final DesiredState merging = new Command.CopyOnce(WriteMethod.OVERWRITE).applyTo(DesiredState.NEW);

    @Test
    void aPlainStartDoesNotMakeAWaitingMergeRemoveKeys() {
        assertThat(new Command.Start().applyTo(merging).writeMethod()).isEqualTo(WriteMethod.OVERWRITE);
        assertThat(new Command.Start()
                        .applyTo(new Command.Hold().applyTo(merging))
                        .writeMethod())
                .isEqualTo(WriteMethod.OVERWRITE);
    }

    @Test
    void aSingleReplacingCopyDoesNotLetALaterStartRemoveKeys() {
        DesiredState started =
                new Command.Start().applyTo(new Command.CopyOnce(WriteMethod.REPLACE).applyTo(DesiredState.NEW));
        assertThat(started.writeMethod()).isEqualTo(WriteMethod.AUTOMATIC);
    }

    @Test
    void aSingleReplacingCopyDoesNotLetAStartAfterAHoldRemoveKeys() {
        DesiredState held =
                new Command.Hold().applyTo(new Command.CopyOnce(WriteMethod.REPLACE).applyTo(DesiredState.NEW));
        assertThat(new Command.Start().applyTo(held).writeMethod()).isEqualTo(WriteMethod.AUTOMATIC);
    }

    @Test
    void aStartThatAsksForACopyOrNamesAMethodHasItsOwn() {
        assertThat(new Command.Start(true, WriteMethod.AUTOMATIC)
                        .applyTo(merging)
                        .writeMethod())
                .isEqualTo(WriteMethod.AUTOMATIC);
        assertThat(new Command.Start(null, WriteMethod.REPLACE).applyTo(merging).writeMethod())
                .isEqualTo(WriteMethod.REPLACE);
    }
}
