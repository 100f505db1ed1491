package io.gpuberth;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses BERTH = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.gpuberth");

    private static final String VENDORS = "io.gpuberth.device.*..";

    /** From the bottom up. */
    private static final List<String> LAYERS = List.of(
            "io.gpuberth.model..",
            "io.gpuberth.input",
            "io.gpuberth.kube..",
            "io.gpuberth.settings",
            "io.gpuberth.scheduler.bind.stored",
            "io.gpuberth.device",
            "io.gpuberth.admission",
            "io.gpuberth.scheduler.cache",
            "io.gpuberth.scheduler.evaluate",
            "io.gpuberth.scheduler.bind",
            "io.gpuberth.scheduler.upkeep",
            "io.gpuberth.scheduler.extender",
            "io.gpuberth.report..",
            VENDORS,
            "io.gpuberth.server..",
            "io.gpuberth.cli");

    /** All but the vendors, the wiring, and the commands that exist for AMD alone. */
    private static final DescribedPredicate<JavaClass> ARE_NEUTRAL = resideOutsideOfPackages(
                    VENDORS, "io.gpuberth.model.amd")
            .and(not(nameMatching("io.gpuberth.(server.Wiring|cli.Partition).*")));

    @Test
    void theModelUsesOnlyThePlainPartsOfTheJdk() {
        classes()
                .that()
                .resideInAPackage("io.gpuberth.model..")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(
                        "io.gpuberth.model..",
                        "java.lang..",
                        "java.math",
                        "java.time..",
                        "java.util",
                        "java.util.function",
                        "java.util.random",
                        "java.util.regex",
                        "java.util.stream",
                        "org.jspecify.annotations")
                .check(BERTH);
    }

    @Test
    void theModelHasNoClockOrThreads() {
        noClasses()
                .that()
                .resideInAPackage("io.gpuberth.model..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Thread.class, Runtime.class, java.time.Clock.class)
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .accessField(System.class, "out")
                .check(BERTH);
    }

    @Test
    void eachLayerUsesOnlyThoseBelowIt() {
        for (int i = 0; i < LAYERS.size() - 1; i++) {
            noClasses()
                    .that()
                    .resideInAPackage(LAYERS.get(i))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(LAYERS.subList(i + 1, LAYERS.size()).toArray(String[]::new))
                    .check(BERTH);
        }
    }

    @Test
    void everyClassIsInALayer() {
        classes().should().resideInAnyPackage(LAYERS.toArray(String[]::new)).check(BERTH);
    }

    @Test
    void noVendorKnowsAnother() {
        slices().matching("io.gpuberth.device.(*)..")
                .should()
                .notDependOnEachOther()
                .check(BERTH);
    }

    @Test
    void onlyTheWiringUsesAVendorsClasses() {
        noClasses()
                .that(ARE_NEUTRAL)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(VENDORS, "io.gpuberth.model.amd")
                .check(BERTH);
    }

    @Test
    void theServingPathKnowsNoLiveClusterAndNoHttp() {
        noClasses()
                .that()
                .resideInAnyPackage("io.gpuberth.scheduler..", "io.gpuberth.device")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.gpuberth.kube.*", "io.fabric8..", "io.javalin..", "org.eclipse.jetty..")
                .check(BERTH);
    }

    @Test
    void noTwoTypesShareAName() {
        Map<String, List<JavaClass>> byName = BERTH.stream()
                .filter(type -> !type.isAnonymousClass() && !type.getName().endsWith("package-info"))
                .filter(type -> !type.getSimpleName().isEmpty())
                .collect(groupingBy(JavaClass::getSimpleName));

        assertThat(byName.values().stream()
                        .filter(types -> types.size() > 1 && !types.stream().allMatch(ArchitectureTest::isReleased))
                        .map(types -> types.stream().map(JavaClass::getName).toList()))
                .isEmpty();
    }

    private static boolean isReleased(JavaClass type) {
        return type.getPackageName().startsWith("io.gpuberth.model")
                && type.getModifiers().contains(JavaModifier.PUBLIC)
                && type.getEnclosingClass().map(ArchitectureTest::isReleased).orElse(true);
    }

    @Test
    void noStaticFieldCanBeReassigned() {
        fields().that().areStatic().should().haveModifier(JavaModifier.FINAL).check(BERTH);
    }
}
