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
import io.gpuberth.scheduler.cache.ServedScope;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** The page in headless Chromium. It leaves screenshots in target/. */
class UiIT {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";
    private static final String NODES = "#nodes .name";
    private static final String[] EVERY_NODE = {"a10-1", "biren-1", "dcu-1", "mi300x-1", "t4-1", "va-1"};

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
        page.close();
        assertThat(complaints).isEmpty();
    }

    @Test
    void showsFiltersAndFollowsTheCluster() throws IOException {
        assertThat(browser.texts("#totals strong"))
                .containsExactly("amd", "biren", "gpushare", "hygon", "nvidia", "vastai");
        assertThat(browser.texts("#nodes .badge")).containsExactly("cpx · ready");
        assertThat(browser.texts("#quotas .faint")).containsExactly("16,384 of 20,480 nvidia.com/gpumem");
        browser.screenshot(Path.of("target", "ui.png"));

        browser.click("#namespace option[value=serving]");
        awaitTexts(NODES, "a10-1", "mi300x-1", "t4-1");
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

        browser.type("/rerank");
        awaitTexts(NODES, "a10-1");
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
