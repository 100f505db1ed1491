package io.gpuberth.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.opentest4j.TestAbortedException;

/** The jar of the last release without the finalizer: from -Dolder.jar, else built once from git's history. */
public final class OlderRelease {
    private static final String COMMIT = "016578421258305cd82df92eafbfa4d3df869f46";
    private static final String PROPERTY = "older.jar";

    private OlderRelease() {}

    /** Skips the calling test where the history lacks the commit, even in CI, whose checkout may be shallow. */
    public static Path jar() {
        String given = System.getProperty(PROPERTY, "");
        if (!given.isEmpty()) {
            if (!Files.isRegularFile(Path.of(given))) {
                throw new IllegalStateException("-D" + PROPERTY + "=" + given + " names no file");
            }
            return Path.of(given);
        }
        Path jar = Path.of(System.getProperty("user.home"), ".cache", "berth", "berth-" + COMMIT + ".jar");
        if (!Files.exists(jar)) {
            requireCommit();
            try {
                build(jar);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return jar;
    }

    private static void requireCommit() {
        try {
            ChildProcess.run(List.of("git", "cat-file", "-e", COMMIT + "^{commit}"), "");
        } catch (IllegalStateException | UncheckedIOException noCommitOrNoGit) {
            String reason = "This test needs an older release, and git finds no commit " + COMMIT
                    + " here. Fetch the whole history, or give that release's jar with -D" + PROPERTY + "=FILE.";
            System.err.println("SKIPPED: " + reason);
            throw new TestAbortedException(reason);
        }
    }

    /** Beside its final place, so that another run sees the whole jar or none. */
    private static void build(Path jar) throws IOException {
        System.err.println("Building " + jar);
        Path folder = Files.createTempDirectory(Files.createDirectories(jar.getParent()), "build-");
        try {
            String archive = folder.resolve("source.tar").toString();
            ChildProcess.run(List.of("git", "-C", "..", "archive", "--output=" + archive, COMMIT), "");
            ChildProcess.run(List.of("tar", "-xf", archive, "-C", folder.toString()), "");
            ChildProcess.run(
                    List.of("mvn", "-B", "-q", "-f", folder.toString(), "-Dquick", "-Dmaven.test.skip", "package"), "");
            Files.move(folder.resolve("extender/target/berth.jar"), jar, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Folders.delete(folder);
        }
    }
}
