package io.millrace.service.document.file;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.problem.Problem;
import io.millrace.service.document.DocumentOrigin;
import io.millrace.service.document.FileDocuments;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FileAssignmentsTest {
    private static final String SHOP = FileDocuments.idOf("shop");
    private static final DocumentOrigin STORED = new DocumentOrigin(SHOP, "/in/shop.yaml", "old", false);

    @Test
    void ofTwoFilesWithOneNameOnlyThePipelinesOwnCounts() {
        ScannedFile own = valid("/in/shop.yaml");
        ScannedFile twin = valid("/in/a.yaml");

        assertThat(assignments(twin, own).chosenFiles())
                .containsOnlyKeys(SHOP)
                .extractingByKey(SHOP)
                .isEqualTo(own);
        assertThat(assignments(twin, invalid("/in/shop.yaml", "")).chosenFiles())
                .isEmpty();
        assertThat(assignments(twin, valid("/in/b.yaml")).chosenFiles()).isEmpty();
        assertThat(assignments(twin, valid("/in/b.yaml")).fingerprints()).isEqualTo(Map.of(SHOP, ""));
        assertThat(assignments(twin).chosenFiles()).containsOnlyKeys(SHOP);
    }

    @Test
    void whatCannotBeReadKeepsThePipelineByItsPathItsFolderOrItsName() {
        assertThat(List.of(
                        invalid("/in/shop.yaml", ""),
                        invalid("/in/shop.yaml", "sho"),
                        invalid("/in", ""),
                        invalid("/in/moved.yaml", "shop")))
                .allSatisfy(scanned ->
                        assertThat(assignments(scanned).fingerprints()).containsEntry(SHOP, ""));
        assertThat(assignments(invalid("/in/other.yaml", "other")).fingerprints())
                .doesNotContainKey(SHOP);
    }

    @Test
    void pruningWaitsForAMissingFolderAndForAFileWithoutAName() {
        assertThat(assignments(new ScannedFile.Missing(Path.of("/in"))).mayPrune(STORED))
                .isFalse();
        assertThat(assignments(new ScannedFile.Missing(Path.of("/mistyped"))).mayPrune(STORED))
                .isFalse();
        assertThat(assignments(invalid("/in/moved.yaml", "")).mayPrune(STORED)).isFalse();
        assertThat(assignments(new ScannedFile.Missing(Path.of("/in/shop.yaml")))
                        .mayPrune(STORED))
                .isTrue();
        assertThat(assignments(invalid("/in/other.yaml", "other")).mayPrune(STORED))
                .isTrue();
    }

    private static FileAssignments assignments(ScannedFile... scannedFiles) {
        return new FileAssignments(List.of(scannedFiles), Map.of(SHOP, STORED));
    }

    private static ScannedFile valid(String file) {
        return new ScannedFile.Valid(Path.of(file), "shop", "new");
    }

    private static ScannedFile invalid(String file, String name) {
        return new ScannedFile.Invalid(
                Path.of(file), name, new Problem(Problem.Code.INVALID_INPUT, "Wrong.", "Mend it."));
    }
}
