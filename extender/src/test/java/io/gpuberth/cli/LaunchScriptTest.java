package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** launch.sh with a stand-in for the JVM, which prints its arguments. CommandsIT runs it with the real one. */
class LaunchScriptTest {
    private static final String SCRIPT = "src/main/resources/io/gpuberth/cli/launch.sh";
    private static final String USES_ARCHIVE = "-XX:SharedArchiveFile=";
    private static final String LISTS_CLASSES = "-XX:DumpLoadedClassList=";

    @TempDir
    Path folder;

    private Path jar;
    private Path java;

    @BeforeEach
    void install() throws IOException {
        jar = Files.writeString(Files.createDirectory(folder.resolve("a b")).resolve("berth.jar"), "jar");
        java = Files.writeString(folder.resolve("java"), """
                #!/bin/sh
                echo "$*"
                case $* in *-Xshare:dump*)
                  for each; do case $each in -XX:SharedArchiveFile=*) echo classes >"${each#*=}" ;; esac; done
                  exit "${DUMP:-0}" ;;
                esac
                exit "${STATUS:-0}"
                """);
        assertThat(java.toFile().setExecutable(true)).isTrue();
    }

    @Test
    void theFirstGoodReportLeavesAnArchiveForLaterOnesUntilTheJarChanges() throws IOException {
        assertThat(run("", "explain --help")).doesNotContain(LISTS_CLASSES);
        assertThat(run("STATUS=2", "explain -A")).contains(LISTS_CLASSES).endsWith("exit 2\n");
        assertThat(run("STATUS=3", "explain -A")).contains(LISTS_CLASSES).endsWith("explain -A\nexit 3\n");
        assertThat(run("", "inspect")).contains(USES_ARCHIVE, "-XX:TieredStopAtLevel=1");
        assertThat(run("", "inspect --cluster-file f")).contains(LISTS_CLASSES);

        Files.writeString(jar, "another jar");
        assertThat(run("", "inspect")).contains(LISTS_CLASSES).doesNotContain(USES_ARCHIVE);
        assertThat(run("", "inspect")).contains(USES_ARCHIVE);
        assertThat(jar.getParent().toFile().list())
                .as("the jar and two archives")
                .hasSize(3);
    }

    @Test
    void anArchiveThatCannotBeMadeIsSilentAndNotTriedAgain() {
        assertThat(run("DUMP=1", "inspect")).hasLineCount(2).endsWith("exit 0\n");
        assertThat(run("", "inspect")).doesNotContain(USES_ARCHIVE, LISTS_CLASSES);

        jar = folder.resolve("cannot-be-written/berth.jar");
        assertThat(run("", "inspect")).hasLineCount(2).doesNotContain(USES_ARCHIVE, LISTS_CLASSES);
    }

    @Test
    void anArchiveThatWasCutShortIsMadeAnew() throws IOException {
        run("", "inspect");
        File[] archives = jar.getParent().toFile().listFiles((unused, name) -> name.endsWith(".jsa"));
        Files.writeString(archives[0].toPath(), "cl");

        assertThat(run("", "inspect")).contains(LISTS_CLASSES).doesNotContain(USES_ARCHIVE);
        assertThat(run("", "inspect")).contains(USES_ARCHIVE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"serve", "simulate", "defrag", "drain"})
    void aLongCommandGetsOnlyTheUsersOptions(String command) {
        assertThat(run("JAVA_OPTS=-Xmx1g", command)).isEqualTo("-Xmx1g -jar " + jar + " " + command + "\nexit 0\n");
    }

    @Test
    void aCollectorOfTheUsersIsTheOnlyOne() {
        assertThat(run("JAVA_OPTS=-XX:+UseG1GC", "help")).containsOnlyOnce("GC ");
    }

    /** Both outputs and the exit status. */
    private String run(String variables, String arguments) {
        String line = "jar=$0 java=$1 %s sh -eu %s %s 2>&1; echo exit $?".formatted(variables, SCRIPT, arguments);
        return ChildProcess.run(List.of("sh", "-c", line, jar.toString(), java.toString()), "");
    }
}
