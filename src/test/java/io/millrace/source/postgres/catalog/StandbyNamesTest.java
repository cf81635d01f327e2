package io.millrace.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StandbyNamesTest {
    @ParameterizedTest
    @ValueSource(strings = {"*", "ANY 1 (a, *)", "FIRST 2(a,MillRace)", "\"millrace\"", "a, \"*\""})
    void aSettingThatMatchesMillraceIsRefused(String setting) {
        assertThat(PostgresServerState.checkStandbyNames(setting)).isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "millrace2", "ANY 1 (a, b)", "\"a, millrace\""})
    void oneThatNamesOthersIsNot(String setting) {
        assertThat(PostgresServerState.checkStandbyNames(setting)).isEmpty();
    }
}
