package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Whether the DCM on a node can apply a profile. It is asked before the drain, since DCM answers only after it.
 *
 * @param obstacles why the run cannot succeed
 * @param cautions what cannot be told
 */
public record DcmPreflight(List<String> obstacles, List<String> cautions) {
    /** DCM 1.3 reads an omitted count as none. AMD's own profiles omit it from this release on. */
    private static final DcmPod.Release TAKES_REST = new DcmPod.Release(1, 5);

    public static DcmPreflight of(List<DcmPod> pods, Profile profile) {
        if (pods.isEmpty()) {
            return new DcmPreflight(
                    List.of(
                            "no pod of DCM (device-config-manager) is on the node; enable it there, as with configManager in the DeviceConfig"),
                    List.of());
        }
        // While its DaemonSet is rolled, a node may have two.
        DcmPod pod = pods.stream().filter(DcmPod::working).findFirst().orElse(pods.get(0));
        List<String> obstacles = new ArrayList<>();
        List<String> cautions = new ArrayList<>();
        if (!pod.working()) {
            obstacles.add("DCM's pod " + pod.key() + " is not running, or not ready");
        }
        if (!pod.stays()) {
            obstacles.add(
                    "DCM's pod " + pod.key() + " does not tolerate amd-dcm=up:NoExecute, so the run would evict it");
        }
        if (profile.takesRest()) {
            String needs = "the profile " + profile.name() + " omits numGPUsAssigned, which needs DCM " + TAKES_REST;
            Optional<DcmPod.Release> release = pod.release();
            if (release.isEmpty()) {
                cautions.add(needs + ", and the image of " + pod.key() + " names no release");
            } else if (release.get().isBefore(TAKES_REST)) {
                obstacles.add(
                        needs + ", and the node runs DCM " + release.get() + "; use a profile that gives every count");
            }
        }
        return new DcmPreflight(List.copyOf(obstacles), List.copyOf(cautions));
    }
}
