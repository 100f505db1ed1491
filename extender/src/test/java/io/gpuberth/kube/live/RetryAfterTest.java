package io.gpuberth.kube.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.Event;
import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.testkit.StubApi;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class RetryAfterTest {
    private static final MetadataPatch POD = MetadataPatch.of(ObjectRef.pod("ns", "p"), "uid");
    private static final int IN_FLIGHT = 40;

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

    @ParameterizedTest(name = "{0} with Retry-After: {1}")
    @CsvSource(delimiter = '|', textBlock = """
            429 | 0                             | 11
            503 | 0                             | 11
            429 | ''                            | 1
            500 | soon                          | 1
            429 | Fri, 31 Dec 1999 23:59:59 GMT | 1
            409 | 0                             | 1
            """)
    void triesAsOftenAsClientGo(int status, String header, int tries) {
        stub.handler = exchange -> StubApi.refuse(exchange, status, header);

        assertThat(status(cluster.bind(POD, "n"))).isEqualTo(status);
        assertThat(stub.seen).hasSize(tries);
        assertThatThrownBy(() -> reader.list(WatchSource.PODS, pod -> {})).hasMessageContaining("answered " + status);
        assertThat(stub.seen).hasSize(2 * tries);
    }

    @Test
    void everyKindOfRequestWaits() {
        stub.handler = exchange -> {
            if (stub.gaps(exchange.getRequestURI().toString()).isEmpty()) {
                StubApi.refuse(exchange, 429, "1");
            } else {
                StubApi.reply(exchange, 200, "{\"metadata\":{\"resourceVersion\":\"5\"},\"items\":[]}");
            }
        };

        List<CompletableFuture<?>> calls = List.of(
                cluster.get(ObjectRef.node("got")),
                cluster.patch(MetadataPatch.of(ObjectRef.node("patched"), "uid")),
                cluster.bind(POD, "n"),
                cluster.record(Event.warning(ObjectRef.node("n"), "uid", "Reason", "text")),
                cluster.versions(WatchSource.QUOTAS),
                CompletableFuture.runAsync(() -> reader.find(ObjectRef.pod("ns", "found"))),
                CompletableFuture.runAsync(
                        () -> reader.allows(null, ClusterReader.Right.of("list", WatchSource.PODS))));
        reader.list(WatchSource.BUDGETS, budget -> {});
        calls.forEach(CompletableFuture::join);

        for (String path : List.of("got", "patched", "binding", "events", "quotas", "found", "reviews", "budgets")) {
            assertThat(stub.gaps(path)).as(path).hasSize(1).allMatch(gap -> gap.toMillis() >= 1_000);
        }
        assertThat(stub.seen).extracting(StubApi.ReceivedRequest::authorization).containsOnly(List.of("Bearer t"));
    }

    @ParameterizedTest(name = "{0} and then 409 is {1}")
    @CsvSource({"429, 409", "504, 504"})
    void aWriteThatMayHaveBeenCarriedOutStaysInDoubt(int first, int reported) {
        stub.handler = exchange -> StubApi.refuse(exchange, stub.seen.size() == 1 ? first : 409, "0");

        assertThat(status(cluster.bind(POD, "n"))).isEqualTo(reported);
        assertThat(stub.seen).hasSize(2);
    }

    @Test
    void waitingRequestsHoldUpNoOther() {
        stub.handler =
                exchange -> StubApi.refuse(exchange, exchange.getRequestMethod().equals("GET") ? 404 : 429, "100");
        List<CompletableFuture<JsonNode>> waiting =
                Stream.generate(() -> cluster.patch(POD)).limit(2 * IN_FLIGHT).toList();

        CompletableFuture<JsonNode> other = cluster.get(ObjectRef.node("n"));

        await().until(other::isDone);
        assertThat(status(other)).isEqualTo(404);
        assertThat(waiting).noneMatch(CompletableFuture::isDone);
    }

    @Test
    void aCancelledRequestIsNotSentAfterItsWait() {
        stub.handler = exchange -> StubApi.refuse(exchange, 429, "2");
        List<CompletableFuture<?>> calls = oneOfEach();
        await().until(() -> stub.seen.size() >= calls.size());

        calls.forEach(call -> call.cancel(false));
        CompletableFuture<JsonNode> later = cluster.get(ObjectRef.node("later"));

        await().until(() -> stub.gaps("later").size() == 2);
        assertThat(later).isNotDone();
        assertThat(stub.seen).filteredOn(each -> each.path().contains("/pods/")).hasSameSizeAs(calls);
    }

    @Test
    void aCancelledRequestLeavesTheQueueUnsent() {
        CompletableFuture<Boolean> gate = new CompletableFuture<>();
        stub.handler = exchange -> StubApi.reply(exchange, gate.join() ? 200 : 500, "{}");
        List<CompletableFuture<JsonNode>> ahead = Stream.generate(() -> cluster.get(ObjectRef.node("n")))
                .limit(IN_FLIGHT)
                .toList();
        await().until(() -> stub.seen.size() == IN_FLIGHT);

        oneOfEach().forEach(call -> call.cancel(false));
        CompletableFuture<JsonNode> behind = cluster.get(ObjectRef.node("n"));
        gate.complete(true);

        ahead.forEach(CompletableFuture::join);
        behind.join();
        assertThat(stub.seen)
                .hasSize(IN_FLIGHT + 1)
                .noneMatch(each -> each.path().contains("/pods/"));
    }

    private List<CompletableFuture<?>> oneOfEach() {
        return List.of(cluster.get(POD.target()), cluster.patch(POD), cluster.bind(POD, "n"));
    }

    private static int status(CompletableFuture<?> request) {
        return ApiException.of(catchThrowable(request::join)).status();
    }
}
