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
        ScannedFile own = sound("/in/shop.yaml");
        ScannedFile twin = sound("/in/a.yaml");

        assertThat(claims(twin, own).winners())
                .containsOnlyKeys(SHOP)
                .extractingByKey(SHOP)
                .isEqualTo(own);
        assertThat(claims(twin, broken("/in/shop.yaml", "")).winners()).isEmpty();
        assertThat(claims(twin, sound("/in/b.yaml")).winners()).isEmpty();
        assertThat(claims(twin, sound("/in/b.yaml")).fingerprints()).isEqualTo(Map.of(SHOP, ""));
        assertThat(claims(twin).winners()).containsOnlyKeys(SHOP);
    }

    @Test
    void whatCannotBeReadKeepsThePipelineByItsPathItsFolderOrItsName() {
        assertThat(List.of(
                        broken("/in/shop.yaml", ""),
                        broken("/in/shop.yaml", "sho"),
                        broken("/in", ""),
                        broken("/in/moved.yaml", "shop")))
                .allSatisfy(
                        reading -> assertThat(claims(reading).fingerprints()).containsEntry(SHOP, ""));
        assertThat(claims(broken("/in/other.yaml", "other")).fingerprints()).doesNotContainKey(SHOP);
    }

    @Test
    void pruningWaitsForAMissingFolderAndForAFileWithoutAName() {
        assertThat(claims(new ScannedFile.Missing(Path.of("/in"))).mayPrune(STORED))
                .isFalse();
        assertThat(claims(new ScannedFile.Missing(Path.of("/mistyped"))).mayPrune(STORED))
                .isFalse();
        assertThat(claims(broken("/in/moved.yaml", "")).mayPrune(STORED)).isFalse();
        assertThat(claims(new ScannedFile.Missing(Path.of("/in/shop.yaml"))).mayPrune(STORED))
                .isTrue();
        assertThat(claims(broken("/in/other.yaml", "other")).mayPrune(STORED)).isTrue();
    }

    private static FileAssignments claims(ScannedFile... readings) {
        return new FileAssignments(List.of(readings), Map.of(SHOP, STORED));
    }

    private static ScannedFile sound(String file) {
        return new ScannedFile.Sound(Path.of(file), "shop", "new");
    }

    private static ScannedFile broken(String file, String name) {
        return new ScannedFile.Broken(
                Path.of(file), name, new Problem(Problem.Code.INVALID_INPUT, "Wrong.", "Mend it."));
    }
}
