package io.millrace;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.millrace.api.ApiJson;
import io.millrace.api.corehub.EntityRequest;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ArchitectureTest {
    private static final String ROOT = "io.millrace";
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages(ROOT);

    private static final List<String> OPEN_TO_EDGES = List.of("util", "model", "security", "service");

    /** Each top-level package, from the bottom up, with the others that it may use. */
    private static final Map<String, List<String>> LAYERS = Map.ofEntries(
            entry("util", List.of()),
            entry("model", List.of("util")),
            entry("net", List.of("util", "model")),
            entry("store", List.of("util", "model")),
            entry("security", List.of("util", "model", "store")),
            entry("source", List.of("util", "model", "net", "store")),
            entry("journal", List.of("util", "model")),
            entry("transform", List.of("util", "model")),
            entry("redis", List.of("util", "model", "net", "store")),
            entry("engine", List.of("util", "model", "store", "source", "journal", "transform", "redis")),
            entry(
                    "service",
                    List.of("util", "model", "net", "store", "security", "source", "transform", "redis", "engine")),
            entry("api", OPEN_TO_EDGES),
            entry("ui", OPEN_TO_EDGES),
            entry("mcp", Stream.concat(OPEN_TO_EDGES.stream(), Stream.of("api")).toList()));

    static Set<String> layers() {
        return LAYERS.keySet();
    }

    @Test
    void everyTopLevelPackageIsALayer() {
        assertThat(PRODUCT.getPackage(ROOT).getSubpackages())
                .map(layer -> layer.getRelativeName())
                .containsExactlyInAnyOrderElementsOf(layers());
    }

    @ParameterizedTest
    @MethodSource("layers")
    void aLayerUsesOnlyThoseListedForIt(String layer) {
        String[] allowed = Stream.concat(Stream.of(layer), LAYERS.get(layer).stream())
                .map(name -> ROOT + "." + name + "..")
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage(ROOT + "." + layer + "..")
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(allowed).or(resideOutsideOfPackage(ROOT + "..")))
                .check(PRODUCT);
    }

    @Test
    void mcpTakesOnlyTheJsonMapperAndTheEntityFormatFromTheRestApi() {
        noClasses()
                .that()
                .resideInAPackage("io.millrace.mcp..")
                .should()
                .dependOnClassesThat(resideInAPackage("io.millrace.api..")
                        .and(not(belongToAnyOf(ApiJson.class, EntityRequest.class))))
                .check(PRODUCT);
    }

    @Test
    void noPackageAtAnyDepthIsInACycle() {
        slices().matching("(**)").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void rowsAndChangesArePlainJava() {
        classes()
                .that()
                .resideInAPackage("io.millrace.model.change..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "io.millrace.model.change..", "io.millrace.util..", "java..", "org.jspecify.annotations")
                .check(PRODUCT);
    }
}
