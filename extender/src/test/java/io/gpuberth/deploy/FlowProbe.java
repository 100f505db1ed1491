package io.gpuberth.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.nio.file.Path;

/** Shows how the API server's priority and fairness classes one user's requests. */
final class FlowProbe implements AutoCloseable {
    /** The UIDs of a FlowSchema and a PriorityLevelConfiguration. */
    record Flow(String schema, String level) {}

    private final KubernetesClient client;

    FlowProbe(Path kubeconfig) {
        client = new KubernetesClientBuilder()
                .withConfig(Config.fromKubeconfig(kubeconfig.toFile()))
                .build();
    }

    /** The request must be allowed, but need not be valid: it is classed before its body is read. */
    Flow send(String method, String path, String body) {
        var request = client.getHttpClient().newHttpRequestBuilder().uri(client.getMasterUrl() + path.substring(1));
        if (!body.isEmpty()) {
            request.method(method, method.equals("PATCH") ? "application/merge-patch+json" : "application/json", body);
        }
        var reply =
                client.getHttpClient().sendAsync(request.build(), String.class).join();
        assertThat(reply.code()).as(reply.body()).isNotIn(401, 403);
        return new Flow(
                reply.headers("X-Kubernetes-PF-FlowSchema-UID").get(0),
                reply.headers("X-Kubernetes-PF-PriorityLevel-UID").get(0));
    }

    @Override
    public void close() {
        client.close();
    }
}
