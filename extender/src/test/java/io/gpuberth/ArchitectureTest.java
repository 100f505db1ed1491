package io.gpuberth;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses BERTH = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.gpuberth");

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
    void noVendorKnowsAnother() {
        slices().matching("io.gpuberth.vendor.(*)..")
                .should()
                .notDependOnEachOther()
                .check(BERTH);
    }

    @Test
    void theServingCoreKnowsNoVendorAndNoLiveCluster() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "io.gpuberth.inventory",
                        "io.gpuberth.bind",
                        "io.gpuberth.upkeep",
                        "io.gpuberth.verb",
                        "io.gpuberth.vendor")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("io.gpuberth.vendor.*", "io.gpuberth.cluster.*", "io.fabric8..", "io.javalin..")
                .check(BERTH);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("io.gpuberth.(*)..").should().beFreeOfCycles().check(BERTH);
    }

    @Test
    void noStaticFieldCanBeReassigned() {
        fields().that().areStatic().should().haveModifier(JavaModifier.FINAL).check(BERTH);
    }
}
