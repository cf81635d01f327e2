package io.millrace.transform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.millrace.model.change.DataType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

class ManualExamplesTest {
    @TestFactory
    Stream<DynamicTest> everyExpressionGivesWhatTheManualSays() throws IOException {
        SampleRow row = new SampleRow();
        for (List<String> cells : rowsOfTables("Column")) {
            row.with(cells.get(0), DataType.valueOf(cells.get(1)), cells.get(2).equals("NULL") ? null : cells.get(2));
        }
        List<List<String>> examples = rowsOfTables("Expression");
        assertThat(examples).hasSizeGreaterThan(60);
        return examples.stream()
                .map(cells -> dynamicTest(
                        cells.get(0),
                        () -> assertThat(row.evaluate(cells.get(0)))
                                .as(cells.get(0))
                                .isEqualTo(cells.get(1))));
    }

    private static List<List<String>> rowsOfTables(String firstHeading) throws IOException {
        List<List<String>> rows = new ArrayList<>();
        boolean inside = false;
        for (String line : Files.readAllLines(Path.of("docs/expressions.md"))) {
            inside = line.startsWith("| " + firstHeading + " |") || (inside && line.startsWith("|"));
            if (inside && line.startsWith("| `")) {
                rows.add(Arrays.stream(line.substring(2).split(" \\| ?", -1))
                        .map(cell -> cell.replace("`", "").replace("\\|", "|"))
                        .toList());
            }
        }
        return rows;
    }
}
