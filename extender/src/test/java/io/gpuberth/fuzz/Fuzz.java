package io.gpuberth.fuzz;

import io.gpuberth.input.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs Jazzer on each target in turn. Arguments: a folder to work in, seconds per target, and "all" or target names. */
public final class Fuzz {
    /** What a field of JSON or YAML is least expected to hold. */
    static final List<String> ODD_VALUES = List.of(
            "null",
            "true",
            "[]",
            "{}",
            "[null]",
            "[[1]]",
            "{\"a\":{}}",
            "\"\"",
            "\"x\"",
            "0",
            "-1",
            "1.5",
            "1e999",
            "2147483647",
            "9223372036854775807",
            "99999999999999999999");

    private static final List<String> YAML_SYNTAX = List.of(
            "&a ",
            "*a",
            "<<: ",
            "? ",
            "\n---\n",
            ".inf",
            ".nan",
            "0x",
            "0o",
            "!!int ",
            "!!float ",
            "!!bool ",
            "!!binary ",
            "!!set ",
            "!!map ",
            "!!seq ",
            "!!str ",
            "!!null ",
            "\\u",
            "\\U",
            "\\x",
            "%YAML 1.1\n");
    private static final Pattern WORD = Pattern.compile("[A-Za-z][-\\w./]{2,60}");
    private static final String TARGET = "berth.fuzz.target";

    private Fuzz() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        List<Target> targets = arguments[2].equals("all")
                ? List.of(Target.values())
                : Text.list(arguments[2]).stream().map(Target::named).toList();
        boolean clean = true;
        for (Target target : targets) {
            clean &= run(target, Path.of(arguments[0], target.label()), Integer.parseInt(arguments[1]));
        }
        System.exit(clean ? 0 : 1);
    }

    /** Jazzer's entry point. */
    public static void fuzzerTestOneInput(byte[] input) {
        Target.named(System.getProperty(TARGET)).read(input);
    }

    private static boolean run(Target target, Path folder, int seconds) throws IOException, InterruptedException {
        Path corpus = Files.createDirectories(folder.resolve("corpus"));
        List<String> seeds = target.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.writeString(corpus.resolve("seed-" + i), seeds.get(i));
        }
        Files.write(folder.resolve("dictionary"), dictionary(seeds));
        Files.writeString(folder.resolve("logback.xml"), "<configuration><root level=\"off\"/></configuration>");
        Path log = folder.resolve("log");
        int status = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx512m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Dlogback.configurationFile=logback.xml",
                        "-D" + TARGET + "=" + target.label(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + Fuzz.class.getName(),
                        "--instrumentation_includes=io.gpuberth.**",
                        "--custom_hook_includes=io.gpuberth.**",
                        "--keep_going=20",
                        "-dict=dictionary",
                        "-max_total_time=" + seconds,
                        "-timeout=120",
                        "-print_final_stats=1",
                        "corpus")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start()
                .waitFor();
        List<String> summary = Files.readAllLines(log, StandardCharsets.ISO_8859_1).stream()
                .filter(line -> line.startsWith("Done ") || line.startsWith("== Java Exception"))
                .toList();
        summary.forEach(line -> System.out.println(target.label() + ": " + line));
        boolean clean = status == 0 && summary.size() == 1;
        if (!clean) {
            System.out.println(target.label() + ": see " + log);
        }
        return clean;
    }

    private static List<String> dictionary(List<String> seeds) {
        Stream<String> words =
                seeds.stream().flatMap(seed -> WORD.matcher(seed).results().map(MatchResult::group));
        return Stream.of(words, ODD_VALUES.stream(), YAML_SYNTAX.stream())
                .flatMap(each -> each)
                .distinct()
                .map(word ->
                        '"' + word.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\x0a") + '"')
                .toList();
    }
}
