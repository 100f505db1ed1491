package io.gpuberth.testkit;

import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** What a {@link RealNode} needs of this machine. The runtime is a folder of unpacked Debian packages. */
record NodeRequirements(Programs programs, Path runtime) {
    static final String BUSYBOX = "bin/busybox";

    private static final String RUNC = "usr/sbin/runc";

    /** Skips the calling test where a node cannot run, or fails it with CI=true. */
    static NodeRequirements find() {
        String cached = System.getProperty("user.home") + "/.cache/berth/node-runtime";
        return find(
                Programs.find(),
                Path.of(System.getenv().getOrDefault("NODE_RUNTIME", cached)).toAbsolutePath(),
                Boolean.parseBoolean(System.getenv("CI")));
    }

    static NodeRequirements find(Optional<Programs> programs, Path runtime, boolean inCi) {
        Optional<String> lack = lackOfRuntime(runtime)
                .or(() -> programs.flatMap(each -> each.locate("kubelet")).isPresent()
                        ? Optional.empty()
                        : Optional.of("a kubelet beside the control plane's programs"))
                .or(NodeRequirements::lackOfMachine)
                .or(() -> lackOf("a runc that runs", runtime.resolve(RUNC).toString(), "--version"));
        if (lack.isEmpty()) {
            return new NodeRequirements(programs.orElseThrow(), runtime);
        }
        String reason = "This test runs a real node, which needs " + lack.get() + ". See docs/testing.md.";
        if (inCi) {
            throw new AssertionError(reason + " With CI=true, this is a failure.");
        }
        System.err.println("SKIPPED: " + reason);
        throw new TestAbortedException(reason);
    }

    private static Optional<String> lackOfRuntime(Path runtime) {
        return Stream.of("usr/bin/containerd", "usr/bin/ctr", RUNC, "usr/lib/cni/ptp", BUSYBOX)
                .filter(file -> !Files.isExecutable(runtime.resolve(file)))
                .findFirst()
                .map(file -> file + " in " + runtime + " ($NODE_RUNTIME)");
    }

    private static Optional<String> lackOfMachine() {
        if (!System.getProperty("os.name").equals("Linux")
                || !System.getProperty("user.name").equals("root")) {
            return Optional.of("Linux and root, to map user ids into a namespace");
        }
        for (String program : List.of("unshare", "nsenter", "ip", "openssl", "ldd")) {
            if (Programs.find(program, "").isEmpty()) {
                return Optional.of(program + " on the PATH");
            }
        }
        return lackOf("namespaces", "unshare", "--mount", "unshare", "--user", "--net", "--cgroup", "true");
    }

    private static Optional<String> lackOf(String need, String... trial) {
        try {
            ChildProcess.run(List.of(trial), "");
            return Optional.empty();
        } catch (IllegalStateException | UncheckedIOException failure) {
            return Optional.of(need + ", but " + failure.getMessage().strip());
        }
    }
}
