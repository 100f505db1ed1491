package io.gpuberth.device.hami;

import io.gpuberth.device.Disagreement;
import io.gpuberth.kube.NodeFacts;
import java.util.List;
import java.util.Optional;

/** A register against the kubelet's count of the same slots. Either may be ahead, the kubelet's by up to 30 s. */
final class KubeletCountCheck {
    private KubeletCountCheck() {}

    /** A card that only the register calls unhealthy is no disagreement: it is known, and closed by itself. */
    static Optional<Disagreement> check(NodeFacts node, String resource, List<RegisteredDevice> devices) {
        long listed = 0;
        long healthy = 0;
        boolean mig = false;
        for (RegisteredDevice device : devices) {
            // The register counts a MIG card's instances, and the kubelet its slots.
            if (device.inMigMode()) {
                mig = true;
            } else {
                listed += device.slots();
                healthy += device.healthy() ? device.slots() : 0;
            }
        }
        long capacity = node.capacity(resource);
        if (capacity < listed) {
            return Optional.of(new Disagreement(
                    "the node advertises fewer " + resource + " devices than its plugin lists, so one may be gone",
                    "capacity " + capacity + ", listed " + listed));
        }
        if (capacity > listed && !mig) {
            return Optional.of(new Disagreement(
                    "the node advertises more " + resource
                            + " devices than its plugin lists, so the list is old or another plugin's",
                    "capacity " + capacity + ", listed " + listed));
        }
        return node.allocatable(resource) >= healthy
                ? Optional.empty()
                : Optional.of(new Disagreement(
                        "the kubelet counts fewer healthy " + resource
                                + " devices than the plugin lists, and which one has failed is unknown",
                        "allocatable " + node.allocatable(resource) + ", listed as healthy " + healthy));
    }
}
