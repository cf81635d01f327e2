package io.millrace.source;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.millrace.model.pipeline.AgentKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Nothing outside a source's folder names the source, so that a new one needs no edit elsewhere. */
class SourceFoldersTest {
    private static final Path ROOT = Path.of("src/main/java");
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.millrace");

    static Stream<AgentKind> sources() {
        return AgentKind.all().stream().filter(AgentKind::isSource);
    }

    @Test
    void kindsKeepTheirStoredNamesTheirTagsAndTheirOrder() {
        assertThat(AgentKind.all())
                .map(kind -> kind.name() + " " + kind.tag())
                .containsSubsequence(
                        "POSTGRESQL postgresql-cdc",
                        "MYSQL mysql-cdc",
                        "MARIADB mariadb-cdc",
                        "MONGODB mongodb",
                        "REDIS redis",
                        "REDIS_STREAMS redis-streams");
        assertThat(AgentKind.all()).flatMap(AgentKind::spellings).doesNotHaveDuplicates();
        assertThat(sources()).flatMap(AgentKind::schemes).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @MethodSource("sources")
    void noClassElsewhereUsesItsClasses(AgentKind source) {
        String own = source.getClass().getPackageName() + "..";

        noClasses()
                .that()
                .resideOutsideOfPackage(own)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(own)
                .check(PRODUCT);
    }

    @ParameterizedTest
    @MethodSource("sources")
    void noLiteralElsewhereIsOneOfItsNames(AgentKind source) throws IOException {
        Path own = ROOT.resolve(source.getClass().getPackageName().replace('.', '/'));
        List<String> literals = Stream.concat(source.spellings().stream(), source.schemes().stream())
                .map(name -> '"' + name + '"')
                .toList();

        try (Stream<Path> tree = Files.walk(ROOT)) {
            List<Path> others = tree.filter(file -> Files.isRegularFile(file) && !file.startsWith(own))
                    .toList();
            assertThat(others).isNotEmpty();
            for (Path file : others) {
                String code = Files.readString(file).toLowerCase(Locale.ROOT);
                assertThat(literals).as("%s", file).noneMatch(code::contains);
            }
        }
    }
}
