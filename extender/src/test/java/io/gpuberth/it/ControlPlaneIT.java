package io.gpuberth.it;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.gpuberth.testkit.ControlPlane;
import org.junit.jupiter.api.Test;

class ControlPlaneIT {
    @Test
    void enforcesRolesAndKeepsItsDataOverARestart() {
        try (var plane = ControlPlane.start()) {
            plane.kubectl("create", "serviceaccount", "nobody");
            plane.stopApiServer();
            plane.startApiServer();
            var config = Config.fromKubeconfig(
                    plane.kubeconfigOf("kube-system", "nobody").toFile());
            try (var limited = new KubernetesClientBuilder().withConfig(config).build()) {
                assertThatThrownBy(() -> limited.nodes().list()).hasMessageContaining("forbidden");
            }
        }
    }
}
