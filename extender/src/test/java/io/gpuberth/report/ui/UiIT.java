package io.gpuberth.report.ui;

import static io.gpuberth.report.ui.Browser.DOWN;
import static io.gpuberth.report.ui.Browser.ENTER;
import static io.gpuberth.report.ui.Browser.ESCAPE;
import static io.gpuberth.report.ui.Browser.RIGHT;
import static io.gpuberth.report.ui.Browser.TAB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The page in headless Chromium. It leaves screenshots in target/. */
class UiIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String NODES = "#nodes .name";
    private static final String[] EVERY_NODE = {"a10-1", "biren-1", "dcu-1", "mi300x-1", "t4-1", "va-1"};

    /** The words and numbers that lie on two lines, or past the edge of the screen. */
    private static final String BROKEN_WORDS = """
            const broken = [];
            const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
            for (let text; (text = texts.nextNode()); ) {
              if (text.parentElement.closest(".id, option")) continue;
              for (const word of text.data.matchAll(/[\\w.]+/g)) {
                const range = new Range();
                range.setStart(text, word.index);
                range.setEnd(text, word.index + word[0].length);
                const lines = range.getClientRects();
                if (lines.length > 1 || lines[0]?.right > innerWidth) broken.push(word[0]);
              }
            }
            return broken;
            """;

    private static Browser browser;
    private ServedPage page;

    @BeforeAll
    static void startBrowser() {
        browser = Browser.start();
    }

    @AfterAll
    static void stopBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @BeforeEach
    void open() {
        page = new ServedPage();
        browser.complaints();
        browser.open(page.url());
        awaitTexts(NODES, EVERY_NODE);
    }

    @AfterEach
    void close() {
        List<String> complaints = browser.complaints();
        browser.open("about:blank");
        browser.phone(false);
        page.close();
        assertThat(complaints).isEmpty();
    }

    @Test
    void showsFiltersAndFollowsTheCluster() throws IOException {
        assertThat(browser.texts("#totals strong"))
                .containsExactly("amd", "biren", "gpushare", "hygon", "nvidia", "vastai");
        assertThat(browser.texts("#nodes .badge")).containsExactly("cpx · ready");
        assertThat(browser.texts("#usage strong")).containsExactly("research", "serving", "vision");
        assertThat(browser.texts("#usage .quota .amount")).containsExactly("4,096 of 20,480 left");
        assertThat(browser.texts("#usage .amount")).contains("0.67 devices, 16 GiB, 50% cores");
        browser.screenshot(Path.of("target", "ui.png"));

        browser.click("#namespace option[value=serving]");
        awaitTexts(NODES, "a10-1", "mi300x-1", "t4-1");
        awaitTexts("#usage strong", "serving");
        browser.click("#vendor option[value=amd]");
        awaitTexts(NODES, "mi300x-1");
        awaitTexts("#pending strong", "serving/whole-gpu");

        page.cluster.put(AmdFixtures.mi300x("mi300x-1", "spx")
                .label(AmdKeys.PROFILE_STATE, "in-progress")
                .resource(AmdKeys.GPU, 64)
                .build());
        awaitTexts("#nodes .badge", "spx · repartitioning");
    }

    @Test
    void showsOnlyTheScopeAndSaysSo() {
        try (var confined =
                new ServedPage(new ServedScope(LabelSelector.parse("gpushare").orElseThrow(), Set.of("berth")))) {
            browser.open(confined.url());
            awaitTexts(NODES, "t4-1");
            awaitTexts("#scope", "Berth serves only gpushare, which leaves out 5 with devices");
            assertThat(browser.texts("#pending strong")).isEmpty();
            browser.open("about:blank");
        }
    }

    @Test
    void worksByKeyboardAlone() throws IOException {
        browser.type("p" + DOWN + ENTER);
        awaitTexts("#dialog-title", "research/too-wide");
        awaitContaining("#dialog .remedy", "Ask for at most aliyun.com/gpu-mem: 6");
        browser.screenshot(Path.of("target", "ui-explanation.png"));
        browser.type(TAB + ENTER);
        awaitContaining("#dialog td", "research/mnist");
        browser.screenshot(Path.of("target", "ui-node.png"));
        browser.type(ESCAPE);
        awaitTexts("#pending :focus strong", "research/too-wide");

        browser.type("m" + RIGHT + ENTER);
        awaitTexts("#dialog[open] h2", "biren-1");
        browser.type(ESCAPE);
        awaitTexts("#map:focus", "");

        browser.type("n" + RIGHT);
        IntStream.range(0, 50)
                .forEach(i -> page.cluster.put(
                        NodeFixture.gpushare("zone-" + (100 + i), 1, 16).build()));
        awaitTexts("#node-count", "56");
        assertThat(browser.texts("#nodes :focus"))
                .as("a redraw keeps the focus")
                .containsExactly("biren-1");
        browser.type("]");
        awaitTexts("#range", "49–56");
        browser.type("[");
        awaitTexts("#range", "1–48");
        browser.click("#more");
        awaitTexts("#range", "49–56");
        assertThat(browser.run("return document.querySelector('.card').getBoundingClientRect().top > 0")
                        .asBoolean())
                .as("a new page starts at its top")
                .isTrue();

        browser.type("/rerank" + ENTER);
        awaitTexts("#dialog[open] h2", "a10-1");
    }

    @Test
    void listsTroubleAndGoesBack() {
        String colour = "return document.querySelector('[title=\"serving/asr\"]').className";
        JsonNode before = browser.run(colour);
        ClusterFile.read(
                        Path.of("src/test/resources/troubled-nodes.yaml"),
                        page.cache.vendors().facts())
                .forEach(page.cluster::put);
        page.add(PodFixture.placedByGpushare("in-a-new-namespace", "t4-1", 1, 1));
        awaitContaining("#nodes .chip", "default/");
        awaitContaining("#nodes .plans", "Room is being made on device GPU-p for pod serving/urgent.");
        assertThat(browser.run(colour)).isEqualTo(before);

        browser.open(page.url() + "/ui/#trouble=true&search=one-bad&open=nonsense");
        awaitTexts(
                "#nodes .troubles, #nodes .room",
                "Device GPU-bad of nvidia.com/gpu is unhealthy.",
                "No device is in service");
        awaitTexts("#notice", "The link's \"open=nonsense\" was ignored: open is node/NAME or pod/NAMESPACE/NAME.");

        browser.click(NODES);
        awaitTexts("#dialog[open] h2", "one-bad-card");
        browser.back();
        awaitTexts("#dialog[open] h2, #trouble[aria-pressed=true] .count", "10");
    }

    @Test
    void selectingTextOpensAndClosesNothing() {
        browser.drag(NODES, 1, 8, 35);
        assertThat(browser.texts("#dialog[open]")).isEmpty();

        browser.click(NODES);
        awaitContaining("#dialog td", "GPU-a");
        browser.drag("#dialog .pool", 80, 8, -200);
        assertThat(browser.run("return getSelection().toString()").asString()).isNotEmpty();
        awaitTexts("#dialog[open] h2", "a10-1");
    }

    @Test
    void liveEndsWhenEitherServerHangs() {
        awaitTexts("#status", "Live");
        page.apiServerResumes = new CompletableFuture<>();
        awaitTexts("#status", "Not live. The API server does not answer.");
        page.apiServerResumes.complete(null);
        page.berthResumes = new CompletableFuture<>();
        awaitTexts("#status", "Not live. Berth does not answer.");
        page.berthResumes.complete(null);
        awaitTexts("#status", "Live");
    }

    @Test
    void fitsAPhone() {
        browser.phone(true);
        IntStream.range(0, 600)
                .forEach(i -> page.cluster.put(
                        NodeFixture.gpushare("zone-" + (100 + i), 1, 16).build()));
        awaitTexts("#node-count", "606");
        assertThat(browser.run(BROKEN_WORDS)).isEmpty();

        browser.drag("#map", 20, 20, 0);
        awaitTexts("#dialog[open] h2", "a10-1");
        awaitContaining("#dialog td", "GPU-a");
        assertThat(browser.run(BROKEN_WORDS)).isEmpty();
    }

    @Test
    void markupStaysText() {
        ObjectNode register = Json.object()
                .put("id", "GPU-x")
                .put("count", 10)
                .put("devmem", 1024)
                .put("type", MARKUP)
                .put("health", true);
        page.cluster.put(NodeFixture.nvidia(MARKUP, 1, 1024)
                .annotate(Keys.NVIDIA_REGISTER, "[" + register + "]")
                .build());
        page.add(PodFixture.placedByGpushare("held" + MARKUP, "t4-1", 1, 1));
        page.add(PodFixture.pod(MARKUP, Keys.NVIDIA, 1)
                .annotate("nvidia.com/use-gputype", "</code><script>alert(2)</script>"));

        awaitContaining(NODES, MARKUP);
        awaitContaining("#nodes .pool", MARKUP);
        awaitContaining("#nodes .chip", "held" + MARKUP);
        awaitContaining("#pending strong", MARKUP);
        browser.type("p" + ENTER);
        awaitContaining("#dialog code", "</code><script>alert(2)</script>");
        awaitContaining("#dialog td", MARKUP);

        assertThat(browser.texts("#page img, #dialog img, body script")).isEmpty();
    }

    private static void awaitTexts(String selector, String... expected) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(browser.texts(selector)).containsExactly(expected));
    }

    private static void awaitContaining(String selector, String part) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(browser.texts(selector)).anyMatch(text -> text.contains(part), part));
    }
}
