package io.gpuberth.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The images of a {@link RealNode}. None comes from a registry. */
public final class NodeImages {
    /** node.sh names it too, as the sandbox. Its shell has every other command built in. */
    public static final String BUSYBOX = "local/busybox:1";

    public static final String BERTH = "local/berth";
    public static final String TAG = "test";

    private static final List<String> SOURCES = List.of(
            "pom.xml",
            ".mvn",
            "model/pom.xml",
            "model/src/main",
            "extender/pom.xml",
            "extender/src/main",
            "deploy/examples");

    private NodeImages() {}

    /** The checkout is the one to build Berth from. */
    static void write(Path folder, NodeRequirements machine, Path checkout) throws IOException {
        Path busybox = machine.runtime().resolve(NodeRequirements.BUSYBOX);
        new ImageArchive()
                .add("/bin/sh", busybox)
                .add("/bin/sleep", busybox)
                .write(
                        folder.resolve("busybox.tar"),
                        BUSYBOX,
                        Map.of(
                                "Cmd", List.of("/bin/sh", "-c", "trap exit TERM; sleep infinity & wait"),
                                "Env", List.of("PATH=/bin")));
        scheduler(
                folder.resolve("kube-scheduler.tar"), Path.of(machine.programs().path("kube-scheduler")));
        berth(folder.resolve("berth.tar"), checkout);
    }

    /** Under the name that the chart chooses by default. */
    private static void scheduler(Path archive, Path program) throws IOException {
        String version = ChildProcess.run(List.of(program.toString(), "--version"), "")
                .replaceFirst("(?s).*?(v\\d+\\.\\d+\\.\\d+).*", "$1");
        new ImageArchive()
                .add("/usr/local/bin/kube-scheduler", program)
                // conda-forge's build needs a loader, though ldd calls it static.
                .addLibrariesOf(Path.of("/bin/sh"))
                .write(
                        archive,
                        "registry.k8s.io/kube-scheduler:" + version,
                        Map.of("Env", List.of("PATH=/usr/local/bin")));
    }

    /** The command of docs/install.md. It runs on a copy, because it would replace the jar and classes under test. */
    private static void berth(Path archive, Path checkout) throws IOException {
        Path copy = Files.createTempDirectory(archive.getParent(), "build");
        try {
            for (String source : SOURCES) {
                copy(checkout.resolve(source), copy.resolve(source));
            }
            Path base = copy.resolve("jre.tar");
            jre(base);
            ChildProcess.run(
                    List.of(
                            System.getProperty("maven.home") + "/bin/mvn",
                            "--batch-mode",
                            "--quiet",
                            "--file=" + copy.resolve("pom.xml"),
                            "-Dmaven.repo.local=" + System.getProperty("localRepository"),
                            "package",
                            "-Pimage",
                            "-Dquick",
                            "-DskipTests",
                            "-Dimage=" + BERTH + ":" + TAG,
                            "-Dimage.goal=buildTar",
                            "-Djib.from.image=tar://" + base,
                            "-Djib.from.platforms=linux/" + ImageArchive.ARCHITECTURE,
                            "-Djib.useOnlyProjectCache=true",
                            "-Djib.disableUpdateChecks=true"),
                    "");
            Files.move(copy.resolve("extender/target/jib-image.tar"), archive);
        } finally {
            Folders.delete(copy);
        }
    }

    private static void jre(Path archive) throws IOException {
        Path home = Path.of(System.getProperty("java.home"));
        new ImageArchive()
                .add(home + "/bin/java", home.resolve("bin/java"))
                .addFolder(home + "/lib", home.resolve("lib"))
                .addFolder(home + "/conf", home.resolve("conf"))
                .addLibrariesOf(home.resolve("bin/java"), home.resolve("lib/server/libjvm.so"))
                .write(archive, "local/jre:1", Map.of("Env", List.of("PATH=" + home + "/bin")));
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> all = Files.walk(from)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                Path target = to.resolve(from.relativize(file));
                Files.createDirectories(target.getParent());
                Files.copy(file, target);
            }
        }
    }
}
