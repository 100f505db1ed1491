package io.gpuberth.kube.live;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.utils.Utils;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Finds credentials as kubectl does: a named file, else KUBECONFIG, ~/.kube/config or the pod's service account. */
public final class KubeConfigs {
    private KubeConfigs() {}

    public static Config load(@Nullable Path kubeconfig, @Nullable String context) {
        if (kubeconfig != null && !Files.isRegularFile(kubeconfig)) {
            throw new BadInput("kubeconfig " + kubeconfig + ": no such file");
        }
        String origin = kubeconfig == null ? "kubeconfig" : "kubeconfig " + kubeconfig;
        Config config;
        try {
            config = kubeconfig == null
                    ? Config.autoConfigure(context)
                    : Config.fromKubeconfig(context, kubeconfig.toFile());
        } catch (KubernetesClientException | JacksonException | IllegalArgumentException | ClassCastException e) {
            throw new BadInput(origin + ": cannot be read (" + Text.line(String.valueOf(e.getMessage()), 200) + ")");
        }
        boolean hasContext = config.getCurrentContext() != null;
        if (context != null
                && !(hasContext && context.equals(config.getCurrentContext().getName()))) {
            throw new BadInput(origin + ": has no context " + Text.quote(context));
        }
        // With nothing to go on, fabric8 would try the in-cluster address without credentials.
        if (!hasContext && (kubeconfig != null || System.getenv("KUBERNETES_SERVICE_HOST") == null)) {
            throw new BadInput(
                    kubeconfig == null
                            ? "no cluster to talk to: give --kubeconfig FILE, set KUBECONFIG, or run in a pod"
                            : origin + ": has no current context");
        }
        useStatedProxy(config);
        return config;
    }

    /** fabric8 files a cluster's proxy-url by the proxy's scheme, and so would go past an http proxy to an https server. */
    private static void useStatedProxy(Config config) {
        String proxy = config.getHttpProxy();
        boolean fromEnvironment = Stream.of(Config.KUBERNETES_HTTP_PROXY, Config.KUBERNETES_ALL_PROXY)
                .map(Utils::getSystemPropertyOrEnvVar)
                .anyMatch(value -> Objects.equals(value, proxy));
        if (proxy != null && !fromEnvironment) {
            config.setHttpsProxy(proxy);
        }
    }
}
