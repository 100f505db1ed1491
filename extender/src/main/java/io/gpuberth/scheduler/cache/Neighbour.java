package io.gpuberth.scheduler.cache;

import io.gpuberth.device.PodInfo;
import io.gpuberth.model.DeviceAffinity;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Another pod on a node, or expected there, as device affinity sees it. */
public record Neighbour(PodInfo pod, DeviceAffinity.DeviceUse use) {
    public static Neighbour of(BoundPod bound) {
        return new Neighbour(bound.pod(), new DeviceAffinity.DeviceUse(bound.allocation(), bound.unlocated()));
    }

    public static Neighbour of(AssumedPod assumed) {
        return new Neighbour(assumed.pod(), new DeviceAffinity.DeviceUse(assumed.plan(), List.of()));
    }

    /** What those that pass the test hold. */
    public static List<DeviceAffinity.DeviceUse> uses(List<Neighbour> neighbours, Predicate<PodInfo> test) {
        return neighbours.stream()
                .filter(each -> test.test(each.pod()))
                .map(Neighbour::use)
                .toList();
    }

    /** For a plan on one node: the pod joins its partners if any is there. Whether it may go without is bind's to say. */
    static DeviceAffinity affinity(PodInfo pod, List<BoundPod> bound, List<AssumedPod> assumed) {
        if (pod.selectors().isEmpty() && !anyRepels(bound, assumed)) {
            return DeviceAffinity.NONE;
        }
        List<Neighbour> others = Stream.concat(
                        bound.stream().map(Neighbour::of), assumed.stream().map(Neighbour::of))
                .filter(each -> !each.pod().uid().equals(pod.uid()))
                .toList();
        List<DeviceAffinity.DeviceUse> partners = uses(others, pod::seeks);
        return new DeviceAffinity(partners.isEmpty() ? null : partners, uses(others, pod::avoids));
    }

    static boolean anyRepels(List<BoundPod> bound, List<AssumedPod> assumed) {
        return bound.stream().anyMatch(each -> each.pod().selectors().antiAffinity() != null)
                || assumed.stream().anyMatch(each -> each.pod().selectors().antiAffinity() != null);
    }
}
