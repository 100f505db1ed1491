package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.StubApi;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ListWatchTest {
    private static final String WATCH = "watch=true";

    private final List<String> events = new CopyOnWriteArrayList<>();
    private StubApi stub;
    private Cluster cluster;
    private ClusterReader reader;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        stub = new StubApi();
        cluster = new KubeClient(stub.kubeconfig(folder), null);
        reader = new KubeClient(stub.kubeconfig(folder), null);
    }

    @AfterEach
    void stop() {
        cluster.close();
        reader.close();
        stub.close();
    }

    static Stream<Arguments> brokenWatches() {
        return Stream.of(
                row("an empty 200", exchange -> StubApi.reply(exchange, 200, "")),
                row("an ERROR event", exchange -> StubApi.reply(exchange, 200, error(500, 0))),
                row("a 410 event", exchange -> StubApi.reply(exchange, 200, error(410, 0))),
                row("a 410 status", exchange -> StubApi.reply(exchange, 410, "{}")),
                row("an old bookmark", exchange -> StubApi.reply(exchange, 200, event("BOOKMARK", object(5)))),
                row("a cut after the headers", exchange -> breakOff(exchange, "")));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("brokenWatches")
    void aWatchThatEndsAtOnceIsBackedOffFromAndIsNoSignOfLife(String name, HttpHandler broken) {
        watchWith(broken);

        await().until(() -> stub.gaps(WATCH).size() >= 3);

        assertThat(stub.gaps(WATCH).get(1)).isGreaterThanOrEqualTo(Duration.ofMillis(800));
        assertThat(stub.gaps(WATCH).get(2)).isGreaterThanOrEqualTo(Duration.ofMillis(1_600));
        assertThat(events).containsExactly("listing", "put 4", "listed 5");
    }

    @Test
    void onceAWatchWorksAgainTheListIsRenewedAndAnIdleWatchIsASignOfLife() {
        watchWith(exchange -> {
            if (stub.gaps(WATCH).isEmpty()) {
                StubApi.reply(exchange, 200, error(410, 0));
            } else {
                StubApi.idle(exchange);
            }
        });

        await().atMost(Duration.ofSeconds(30)).until(() -> events.contains("progress 5"));

        assertThat(events)
                .containsExactly("listing", "put 4", "listed 5", "listing", "put 4", "listed 5", "progress 5");
    }

    static Stream<Arguments> throttledWatches() {
        return Stream.of(
                row("in a header", exchange -> StubApi.refuse(exchange, 429, "1")),
                row("in an event", exchange -> StubApi.reply(exchange, 200, error(429, 1))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("throttledWatches")
    void aWatchWaitsAsLongAsItIsTold(String name, HttpHandler throttled) {
        watchWith(throttled);

        await().until(() -> !stub.gaps(WATCH).isEmpty());

        assertThat(stub.gaps(WATCH).get(0)).isGreaterThanOrEqualTo(Duration.ofSeconds(1));
    }

    @Test
    void aListHandsOnEachObjectBeforeThePageHasEnded() {
        stub.handler = exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(("{\"items\":[" + object(1) + ",").getBytes(UTF_8));
            exchange.getResponseBody().flush();
        };

        cluster.watch(WatchSource.NODES, new Recorder(events));

        await().untilAsserted(() -> assertThat(events).containsExactly("listing", "put 1"));
    }

    @Test
    void aPageThatBreaksOffIsAskedForInSmallerOnesAndGivesNoObjectTwice() {
        Queue<HttpHandler> replies = new ConcurrentLinkedQueue<>(List.of(
                exchange -> StubApi.reply(exchange, 200, page("a", object(1))),
                exchange -> breakOff(exchange, "{\"items\":[" + object(2) + "," + object(3) + ",{\"meta"),
                exchange -> StubApi.reply(exchange, 200, page("b", object(2))),
                exchange -> StubApi.reply(exchange, 200, page("", object(3) + "," + object(4)))));
        stub.handler = exchange -> replies.remove().handle(exchange);
        List<Long> versions = new ArrayList<>();

        reader.list(WatchSource.NODES, node -> versions.add(ObjectRef.version(node)));

        assertThat(versions).containsExactly(1L, 2L, 3L, 4L);
        assertThat(limits()).containsExactly("50", "500", "50", "500");
    }

    @Test
    void largeObjectsComeInShortPages() {
        String large = "{\"x\":\"" + "x".repeat(700_000) + "\"}";
        stub.handler = exchange -> StubApi.reply(exchange, 200, page(stub.seen.size() == 1 ? "a" : "", large));

        reader.list(WatchSource.PODS, pod -> {});

        assertThat(limits()).containsExactly("50", "23");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{}",
                "[]",
                "<html>",
                "{\"metadata\":{\"resourceVersion\":\"5\"},\"items\":[",
                "{\"metadata\":{\"resourceVersion\":\"5\",\"continue\":\"always\"},\"items\":[]}"
            })
    void whatIsNoWholeListIsNotTakenForOne(String reply) {
        stub.handler = exchange -> StubApi.reply(exchange, 200, reply);

        assertThatThrownBy(() -> reader.list(WatchSource.PODS, pod -> {})).isInstanceOf(ApiException.class);
    }

    @Test
    void theCallersOwnFailureIsNotBlamedOnTheServer() {
        stub.handler = exchange -> StubApi.reply(exchange, 200, page("", object(1)));
        BadInput own = new BadInput("not this one");

        assertThatThrownBy(() -> reader.list(WatchSource.PODS, pod -> {
                    throw own;
                }))
                .isSameAs(own);
    }

    private Stream<String> limits() {
        return stub.seen.stream().map(each -> each.path().replaceAll(".*limit=(\\d+).*", "$1"));
    }

    private void watchWith(HttpHandler watches) {
        stub.handler = exchange -> {
            if (StubApi.isWatch(exchange)) {
                watches.handle(exchange);
            } else {
                StubApi.reply(exchange, 200, page("", object(4)));
            }
        };
        cluster.watch(WatchSource.NODES, new Recorder(events));
    }

    private static Arguments row(String name, HttpHandler handler) {
        return arguments(name, handler);
    }

    private static void breakOff(HttpExchange exchange, String sent) throws IOException {
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(sent.getBytes(UTF_8));
        exchange.getResponseBody().flush();
        throw new IOException("closes the connection");
    }

    private static String page(String next, String items) {
        return "{\"metadata\":{\"resourceVersion\":\"5\",\"continue\":\"%s\"},\"items\":[%s]}".formatted(next, items);
    }

    private static String object(int version) {
        return "{\"metadata\":{\"resourceVersion\":\"%d\"}}".formatted(version);
    }

    private static String error(int code, int retryAfter) {
        return event("ERROR", "{\"code\":%d,\"details\":{\"retryAfterSeconds\":%d}}".formatted(code, retryAfter));
    }

    private static String event(String type, String object) {
        return "{\"type\":\"%s\",\"object\":%s}\n".formatted(type, object);
    }
}
