package io.millrace;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.millrace");

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.millrace.(*)..").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void noPackageAtAnyDepthIsInACycle() {
        slices().matching("(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void theVocabularyIsPlainJava() {
        classes()
                .that()
                .resideInAPackage("io.millrace.model.change..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "io.millrace.model.change..", "io.millrace.util..", "java..", "org.jspecify.annotations")
                .check(PRODUCT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"source", "journal", "transform", "redis"})
    void stagesKnowNeitherEachOtherNorTheEngine(String stage) {
        String own = "io.millrace." + stage + "..";
        noClasses()
                .that()
                .resideInAPackage(own)
                .should()
                .dependOnClassesThat(resideInAnyPackage(
                                "io.millrace.source..",
                                "io.millrace.journal..",
                                "io.millrace.transform..",
                                "io.millrace.redis..",
                                "io.millrace.engine..")
                        .and(DescribedPredicate.not(resideInAPackage(own))))
                .check(PRODUCT);
    }
}
