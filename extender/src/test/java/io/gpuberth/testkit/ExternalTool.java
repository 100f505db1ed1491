package io.gpuberth.testkit;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.opentest4j.TestAbortedException;

/** A program that some tests need besides the control plane: on the PATH, else in the cache that micromamba fills. */
public enum ExternalTool {
    HELM("kubernetes-helm=4.2.0"),
    PROMETHEUS("prometheus=2.34.0"),
    /** conda-forge's Prometheus lacks it. */
    PROMTOOL("");

    private final String condaPackage;

    ExternalTool(String condaPackage) {
        this.condaPackage = condaPackage;
    }

    /** Skips the calling test where the program cannot be had, or fails it with CI=true. */
    public List<String> command(String... arguments) {
        String name = name().toLowerCase(Locale.ROOT);
        Path program = Programs.find(name, condaPackage).orElseThrow(() -> {
            String reason = "This test needs " + name + " on the PATH"
                    + (condaPackage.isEmpty() ? "." : ", or micromamba to install it.");
            if (Boolean.parseBoolean(System.getenv("CI"))) {
                throw new AssertionError(reason + " With CI=true, this is a failure.");
            }
            System.err.println("SKIPPED: " + reason);
            return new TestAbortedException(reason);
        });
        var command = new ArrayList<>(List.of(program.toString()));
        command.addAll(List.of(arguments));
        return command;
    }

    public String run(String... arguments) {
        return ChildProcess.run(command(arguments), "");
    }
}
