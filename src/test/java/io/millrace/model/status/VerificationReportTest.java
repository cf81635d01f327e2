package io.millrace.model.status;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class VerificationReportTest {
    private static final JsonMapper JSON = JsonMapper.shared();
    private static final String STORED_BY_AN_EARLIER_RELEASE = """
            {"id": "1a2b3c4d", "state": "DONE", "checked": 2, "missing": {"count": 0, "samples": []},
             "stale": {"count": 0, "samples": []}, "extra": {"count": 0, "samples": []}, "repaired": 0,
             "inFlight": %d, "notes": [%s], "failure": null}""";

    @Test
    void anEarlierReleasesReportIsCleanOnlyIfItJudgedEverything() {
        assertThat(earlier(0, "").verdict()).isEqualTo(VerificationReport.Verdict.CLEAN);
        assertThat(earlier(2, "").verdict()).isEqualTo(VerificationReport.Verdict.INCOMPLETE);
        assertThat(earlier(0, "\"t was not compared.\"").verdict()).isEqualTo(VerificationReport.Verdict.INCOMPLETE);
    }

    @Test
    void itsJsonHasTheVerdictAndReadsBack() {
        VerificationReport report = earlier(2, "");

        String json = JSON.writeValueAsString(report);

        assertThat(json).contains("\"verdict\":\"INCOMPLETE\"");
        assertThat(JSON.readValue(json, VerificationReport.class)).isEqualTo(report);
    }

    private static VerificationReport earlier(int inFlight, String notes) {
        return JSON.readValue(STORED_BY_AN_EARLIER_RELEASE.formatted(inFlight, notes), VerificationReport.class);
    }
}
