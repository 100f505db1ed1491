package io.gpuberth.testkit;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Finds the control plane's programs: in $KUBE_BIN, else on the PATH, else in a cache that micromamba fills. */
final class Programs {
    private static final List<String> NAMES =
            List.of("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl");
    /** Another release on conda-forge, such as 1.30.3, is chosen with $KUBE_VERSION. */
    private static final String KUBERNETES = System.getenv().getOrDefault("KUBE_VERSION", "1.34.3");

    private static final String ETCD = "3.4.16";

    private final List<Path> folders;

    private Programs(List<Path> folders) {
        this.folders = folders;
    }

    static Optional<Programs> find() {
        String chosen = System.getenv().getOrDefault("KUBE_BIN", "");
        if (!chosen.isBlank()) {
            var programs = new Programs(List.of(Path.of(chosen)));
            if (!programs.missing().isEmpty()) {
                throw new IllegalStateException("KUBE_BIN=" + chosen + " lacks " + programs.missing());
            }
            return Optional.of(programs);
        }
        if (onPath().missing().isEmpty() && System.getenv("KUBE_VERSION") == null) {
            return Optional.of(onPath());
        }
        return cached(
                "kubernetes-" + KUBERNETES + "-etcd-" + ETCD,
                "kubernetes-server=" + KUBERNETES,
                "kubernetes-client=" + KUBERNETES,
                "etcd=" + ETCD);
    }

    /** Another program: on the PATH, else from this conda-forge package unless that is empty. */
    static Optional<Path> find(String name, String condaPackage) {
        Optional<Path> found = onPath().locate(name);
        return found.isPresent() || condaPackage.isEmpty()
                ? found
                : cached(condaPackage.replace('=', '-'), condaPackage).flatMap(each -> each.locate(name));
    }

    private static Programs onPath() {
        return new Programs(Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                .map(Path::of)
                .toList());
    }

    String path(String name) {
        return locate(name).orElseThrow().toString();
    }

    Optional<Path> locate(String name) {
        return folders.stream()
                .map(folder -> folder.resolve(name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    private List<String> missing() {
        return NAMES.stream().filter(name -> locate(name).isEmpty()).toList();
    }

    /** Synchronized because a file lock keeps out other processes, but not other threads. */
    private static synchronized Optional<Programs> cached(String name, String... packages) {
        Optional<Path> micromamba = onPath().locate("micromamba");
        Path cache = Path.of(System.getProperty("user.home"), ".cache", "berth");
        Path prefix = cache.resolve(name);
        Path complete = prefix.resolve(".complete");
        if (!Files.exists(complete)) {
            if (micromamba.isEmpty()) {
                return Optional.empty();
            }
            try (var lock = FileChannel.open(
                    Files.createDirectories(cache).resolve("install.lock"),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.WRITE)) {
                lock.lock();
                if (!Files.exists(complete)) {
                    install(micromamba.get(), prefix, List.of(packages));
                    Files.createFile(complete);
                }
            } catch (IOException | IllegalStateException e) {
                System.err.println("Could not install " + name + " in " + prefix + ": " + e.getMessage());
                return Optional.empty();
            }
        }
        return Optional.of(new Programs(List.of(prefix.resolve("bin"))));
    }

    private static void install(Path micromamba, Path prefix, List<String> packages) {
        System.err.println("Installing " + packages + " from conda-forge in " + prefix);
        Folders.delete(prefix);
        var command = new ArrayList<>(List.of(
                micromamba.toString(),
                "create",
                "-qy",
                "--prefix=" + prefix,
                "--override-channels",
                "--channel=conda-forge"));
        command.addAll(packages);
        ChildProcess.run(command, "");
    }
}
