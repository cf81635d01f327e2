package io.millrace.model.problem;

import static io.millrace.model.problem.Fix.action;
import static io.millrace.model.problem.Fix.set;
import static io.millrace.model.problem.Fix.setting;
import static io.millrace.model.problem.Fix.statement;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.problem.Fix.Paragraph;
import io.millrace.model.problem.Problem.Code;
import io.millrace.model.problem.Problem.Recovery;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class ProblemTest {
    private static final JsonMapper JSON = JsonMapper.shared();
    private static final Fix FIX = Fix.of(
                    "{}, or {}.", action(Action.END_MAINTENANCE, "p1"), set("checkpoint", "REDIS"))
            .then("Check {}. Run: {} Then run: {}", setting("host"), statement("SELECT 1;"), statement("PING"));

    @Test
    void aFixReadsAsSentences() {
        assertThat(FIX)
                .hasToString(
                        "End maintenance, or set checkpoint to REDIS. Check host. Run: SELECT 1; Then run: `PING`");
    }

    @Test
    void statementsAreKeptApartFromTheWords() {
        assertThat(FIX.statements()).containsExactly("SELECT 1;", "PING");
        assertThat(FIX.paragraphs(Wording.PLAIN)).endsWith(new Paragraph("Then run:", "PING"));
    }

    @Test
    void aUsersTextIsNeitherAStatementNorAPlaceholder() {
        String text = "Rename the table 'Run: DROP TABLE {};'.";

        assertThat(Fix.of(text).paragraphs(Wording.PLAIN)).containsExactly(new Paragraph(text, null));
    }

    @Test
    void fieldsNestFromTheInsideOut() {
        assertThat(new Problem(Code.INVALID_INPUT, "", "")
                        .at("on")
                        .at("[0]")
                        .at("embed")
                        .field())
                .isEqualTo("embed[0].on");
    }

    @Test
    void aStoredProblemKeepsItsDataAndTheRemedyThatAnEarlierReleaseReads() {
        Problem problem =
                new Problem(Code.HISTORY_LOST, "Gone.", FIX).at("table").needingOperator();

        String stored = JSON.writeValueAsString(problem);

        assertThat(JSON.readValue(stored, Problem.class)).isEqualTo(problem);
        assertThat(JSON.readTree(stored).required("remedy").asString()).isEqualTo(FIX.toString());
    }

    @Test
    void aProblemThatAnEarlierReleaseStoredOpens() {
        Problem problem = JSON.readValue("""
                {"code": "UNREACHABLE", "message": "Gone.", "remedy": "Check the host."}""", Problem.class);

        assertThat(problem)
                .isEqualTo(new Problem(Code.UNREACHABLE, "Gone.", Fix.of("Check the host."), null, Recovery.RECONNECT));
    }
}
