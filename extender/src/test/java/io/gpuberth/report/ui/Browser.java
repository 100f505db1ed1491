package io.gpuberth.report.ui;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gpuberth.input.Json;
import io.gpuberth.testkit.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Headless Chromium, through the few WebDriver calls that the page's test needs. */
final class Browser implements AutoCloseable {
    static final String ENTER = "\uE007";
    static final String ESCAPE = "\uE00C";
    static final String RIGHT = "\uE014";
    static final String DOWN = "\uE015";
    static final String TAB = "\uE004";

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final ChildProcess driver;
    private final String session;

    private Browser(String chromium, String chromedriver) {
        int port = ChildProcess.freePort();
        driver = ChildProcess.start(List.of(chromedriver, "--port=" + port), Path.of("target", "chromedriver.log"));
        String root = "http://127.0.0.1:" + port;
        await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(() ->
                        call("GET", root + "/status", Map.of()).path("ready").asBoolean());
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1440,1090",
                "--hide-scrollbars"));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        Map<String, Object> wanted = Map.of(
                "goog:chromeOptions", Map.of("binary", chromium, "args", flags),
                "goog:loggingPrefs", Map.of("browser", "ALL"));
        session = root + "/session/"
                + call("POST", root + "/session", Map.of("capabilities", Map.of("alwaysMatch", wanted)))
                        .path("sessionId")
                        .asString();
    }

    /** Skips the calling test where there is no browser, except with CI=true. */
    static Browser start() {
        Optional<String> chromium = onPath("chromium", "chromium-browser", "google-chrome");
        Optional<String> chromedriver = onPath("chromedriver");
        boolean found = chromium.isPresent() && chromedriver.isPresent();
        String why = "chromium and chromedriver are not both on the PATH";
        if (!found && "true".equals(System.getenv("CI"))) {
            throw new IllegalStateException(why + ", and CI=true allows no skipping");
        }
        assumeTrue(found, why + ", so the page is not tested");
        return new Browser(chromium.orElseThrow(), chromedriver.orElseThrow());
    }

    void open(String url) {
        call("POST", session + "/url", Map.of("url", url));
    }

    /** Presses each key in turn, wherever the focus is. */
    void type(String keys) {
        List<Map<String, String>> presses = keys.chars()
                .mapToObj(Character::toString)
                .flatMap(key -> Stream.of("keyDown", "keyUp").map(type -> Map.of("type", type, "value", key)))
                .toList();
        call(
                "POST",
                session + "/actions",
                Map.of("actions", List.of(Map.of("type", "key", "id", "keyboard", "actions", presses))));
    }

    void click(String selector) {
        String id = call("POST", session + "/element", Map.of("using", "css selector", "value", selector))
                .iterator()
                .next()
                .asString();
        call("POST", session + "/element/" + id + "/click", Map.of());
    }

    void back() {
        call("POST", session + "/back", Map.of());
    }

    /** Runs a function's body in the page. */
    JsonNode run(String script, Object... arguments) {
        return call("POST", session + "/execute/sync", Map.of("script", script, "args", List.of(arguments)));
    }

    /** Presses the mouse at an offset from an element's top left corner, and lets go so far to the right. */
    void drag(String selector, int x, int y, int distance) {
        JsonNode box = run(
                "const it = document.querySelector(arguments[0]); it.scrollIntoView({block: 'nearest'}); return it.getBoundingClientRect()",
                selector);
        int left = box.path("left").numberValue().intValue() + x;
        int top = box.path("top").numberValue().intValue() + y;
        List<Map<String, Object>> steps = List.of(
                Map.of("type", "pointerMove", "x", left, "y", top),
                Map.of("type", "pointerDown", "button", 0),
                Map.of("type", "pointerMove", "x", left + distance, "y", top),
                Map.of("type", "pointerUp", "button", 0));
        call(
                "POST",
                session + "/actions",
                Map.of("actions", List.of(Map.of("type", "pointer", "id", "mouse", "actions", steps))));
    }

    /** Shows the page as a phone of 390 px does, or again as the window does. */
    void phone(boolean on) {
        call(
                "POST",
                session + "/goog/cdp/execute",
                on
                        ? Map.of(
                                "cmd",
                                "Emulation.setDeviceMetricsOverride",
                                "params",
                                Map.of("width", 390, "height", 844, "deviceScaleFactor", 1, "mobile", false))
                        : Map.of("cmd", "Emulation.clearDeviceMetricsOverride", "params", Map.of()));
    }

    List<String> texts(String selector) {
        String script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)";
        return run(script, selector).valueStream().map(JsonNode::asString).toList();
    }

    /** What has reached the console since the last call, violations of the Content-Security-Policy included. */
    List<String> complaints() {
        return call("POST", session + "/se/log", Map.of("type", "browser")).findValuesAsString("message");
    }

    void screenshot(Path file) throws IOException {
        Files.write(
                file,
                Base64.getDecoder()
                        .decode(call("GET", session + "/screenshot", Map.of()).asString()));
    }

    @Override
    public void close() {
        try (driver) {
            call("DELETE", session, Map.of());
        }
    }

    private JsonNode call(String method, String url, Object body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                .method(
                        method,
                        method.equals("POST")
                                ? HttpRequest.BodyPublishers.ofString(Json.MAPPER.writeValueAsString(body))
                                : HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofMinutes(3))
                .build();
        HttpResponse<String> reply =
                http.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
        if (reply.statusCode() != 200) {
            throw new IllegalStateException(method + " " + url + ": " + reply.body());
        }
        return Json.parse(reply.body()).path("value");
    }

    private static Optional<String> onPath(String... names) {
        return Arrays.stream(names)
                .flatMap(name -> Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                        .map(folder -> Path.of(folder, name)))
                .filter(Files::isExecutable)
                .map(Path::toString)
                .findFirst();
    }
}
