package io.gpuberth.testkit;

import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.k3s.K3sContainer;
import org.testcontainers.utility.DockerImageName;

/** The API server of k3s in Docker. Its scheduler, controllers and kubelet are off: they would act on test objects. */
final class K3sBackend implements ApiServerBackend {
    private final K3sContainer container = new K3sContainer(DockerImageName.parse("rancher/k3s:v1.34.3-k3s1"));

    K3sBackend() {
        container.setCommand(
                "server",
                "--tls-san=" + container.getHost(),
                "--disable-agent",
                "--disable-scheduler",
                "--disable-controller-manager",
                "--disable-cloud-controller",
                "--disable=coredns,servicelb,traefik,local-storage,metrics-server",
                "--egress-selector-mode=disabled",
                "--kube-apiserver-arg=disable-admission-plugins=" + ControlPlane.DISABLED_ADMISSION);
        // The default waits for a line from the cloud controller.
        container.setWaitStrategy(
                Wait.forLogMessage(".*Wrote kubeconfig.*", 1).withStartupTimeout(ControlPlane.START_LIMIT));
        container.start();
    }

    static boolean isAvailable() {
        return DockerClientFactory.instance().isDockerAvailable();
    }

    @Override
    public String kubeconfig() {
        return container.getKubeConfigYaml();
    }

    @Override
    public void close() {
        container.stop();
    }
}
