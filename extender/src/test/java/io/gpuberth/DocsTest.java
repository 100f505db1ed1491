package io.gpuberth;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.cli.CommandRun;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever the manual points to exists, and the output that it shows is what the commands print. */
class DocsTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern CODE_BLOCK = Pattern.compile("(?s)```.*?```");
    private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!https?:)([^)\\s]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");
    private static final Pattern PROJECT_PATH =
            Pattern.compile("(?<![\\w/-])(docs/[\\w-]+\\.md(?:#[\\w-]+)?|deploy/[\\w/-]+\\.\\w[\\w.]*\\w)");
    private static final Pattern TEST_CLASS = Pattern.compile("[`=]([A-Z]\\w+(?:Test|IT))\\b");
    private static final Pattern EXAMPLE = Pattern.compile("(?s)```console\n\\$ (?:\\./)?berth (.*?)\n(.*?)```");

    @Test
    void everyLinkLeadsToAFileAndItsHeading() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path page : pages()) {
            for (String link : find(RELATIVE_LINK, prose(page))) {
                if (!exists(page, link.startsWith("#") ? page.getFileName() + link : link)) {
                    broken.add(page + ": " + link);
                }
            }
        }

        assertThat(broken).isEmpty();
    }

    @Test
    void theReadmeLinksToEveryPage() throws IOException {
        String readme = read(ROOT.resolve("README.md"));

        assertThat(files("docs"))
                .map(file -> file.getFileName().toString())
                .filteredOn(name -> name.endsWith(".md") && !readme.contains("(docs/" + name))
                .isEmpty();
    }

    @Test
    void everyPathInTheManualTheMessagesAndTheChartExists() throws IOException {
        List<Path> sources = new ArrayList<>(pages());
        sources.addAll(files("deploy", "extender/src/main", "model/src/main", "extender/pom.xml"));
        List<String> named = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        for (Path source : sources) {
            for (String path : find(PROJECT_PATH, read(source))) {
                named.add(path);
                if (!exists(ROOT.resolve("README.md"), path)) {
                    missing.add(source + ": " + path);
                }
            }
        }

        assertThat(named).contains("docs/runbook.md#berthdown", "deploy/examples/cluster.yaml");
        assertThat(missing).isEmpty();
    }

    @Test
    void everyTestThatThePagesCiteExists() throws IOException {
        Set<String> classes = files("extender/src/test/java", "model/src/test/java").stream()
                .map(file -> file.getFileName().toString().replace(".java", ""))
                .collect(toSet());
        List<String> cited = new ArrayList<>();
        for (Path page : pages()) {
            cited.addAll(find(TEST_CLASS, read(page)));
        }

        assertThat(cited)
                .isNotEmpty()
                .filteredOn(name -> !classes.contains(name))
                .isEmpty();
    }

    /** A line of three dots stands for any number of lines. */
    @ParameterizedTest(name = "berth {0}")
    @MethodSource("examples")
    void anExampleShowsWhatTheCommandPrints(String arguments, String shown) {
        String expected = shown.lines()
                .map(line -> line.equals("...") ? "(?:.*\n)*" : Pattern.quote(line) + "\n")
                .collect(joining());

        CommandRun run =
                CommandRun.berth(arguments.replace(" deploy/", " ../deploy/").split(" "));

        assertThat(run.out()).as("stderr: %s", run.err()).matches(expected);
    }

    static List<Arguments> examples() throws IOException {
        List<Arguments> examples = new ArrayList<>();
        for (Path page : pages()) {
            for (MatchResult example : EXAMPLE.matcher(read(page)).results().toList()) {
                examples.add(Arguments.of(example.group(1), example.group(2)));
            }
        }
        return examples;
    }

    private static boolean exists(Path from, String link) throws IOException {
        String[] fileAndAnchor = link.split("#", 2);
        Path file = from.resolveSibling(fileAndAnchor[0]);
        return Files.exists(file) && (fileAndAnchor.length == 1 || anchors(file).contains(fileAndAnchor[1]));
    }

    /** As GitHub makes them from the headings. */
    private static List<String> anchors(Path page) throws IOException {
        return find(HEADING, prose(page)).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static List<Path> pages() throws IOException {
        return files("README.md", "CONTRIBUTING.md", "docs").stream()
                .filter(file -> file.toString().endsWith(".md"))
                .toList();
    }

    private static List<Path> files(String... roots) throws IOException {
        List<Path> files = new ArrayList<>();
        for (String root : roots) {
            try (Stream<Path> tree = Files.walk(ROOT.resolve(root))) {
                tree.filter(Files::isRegularFile).sorted().forEach(files::add);
            }
        }
        return files;
    }

    private static List<String> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1)).toList();
    }

    private static String prose(Path page) throws IOException {
        return CODE_BLOCK.matcher(read(page)).replaceAll("");
    }

    /** Unlike {@code Files.readString}, it accepts an image among the resources. */
    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    }
}
