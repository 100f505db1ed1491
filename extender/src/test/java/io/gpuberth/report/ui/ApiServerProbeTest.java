package io.gpuberth.report.ui;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.kube.ApiException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApiServerProbeTest {
    private final List<CompletableFuture<String>> sent = new ArrayList<>();
    private long nanos;
    private final ApiServerProbe probe = new ApiServerProbe(
            () -> {
                CompletableFuture<String> request = new CompletableFuture<>();
                sent.add(request);
                return request;
            },
            () -> nanos);

    @Test
    void aHangShowsAfterThreeSecondsAndEndsWithTheNextAnswer() {
        assertThat(List.of(faultAt(0), faultAt(2), faultAt(3), faultAt(60)))
                .containsExactly("", "", ApiServerProbe.NO_ANSWER, ApiServerProbe.NO_ANSWER);
        assertThat(sent).hasSize(1);

        sent.get(0).complete("a node");

        assertThat(faultAt(61)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"404, ''", "403, ''", "0, the API server does not answer", "503, the API server answers with status 503"
    })
    void aFailureIsASentence(int status, String fault) {
        faultAt(0);
        sent.get(0).completeExceptionally(new ApiException(status, "java.net.ConnectException"));

        assertThat(faultAt(0)).isEqualTo(fault);
        assertThat(sent).as("at most one request a second").hasSize(1);
    }

    private String faultAt(int seconds) {
        nanos = Duration.ofSeconds(seconds).toNanos();
        return probe.fault();
    }
}
