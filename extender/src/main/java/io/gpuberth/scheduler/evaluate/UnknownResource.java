package io.gpuberth.scheduler.evaluate;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** An extended resource that a pod names, but that no node has and no vendor manages. It is often a misspelling. */
public record UnknownResource(String name, List<String> managed) {
    public static Stream<UnknownResource> namedBy(PodInfo pod, ClusterCache cache) {
        return pod.facts().spec().extendedResources().stream()
                .filter(name -> !cache.vendors().manages(name)
                        && Stream.concat(cache.nodes().stream(), cache.outsideNodes().stream())
                                .noneMatch(node -> node.facts().capacity().containsKey(name)))
                .map(name -> new UnknownResource(
                        name,
                        cache.vendors().resources().stream()
                                .map(ManagedResource::name)
                                .toList()));
    }

    public String message() {
        return "no node has the resource " + Text.line(name, 320);
    }

    public String messageWithHint() {
        return Text.withHint(message(), name, managed);
    }

    /** Empty unless the name is close to a managed one. */
    public Optional<String> hint() {
        return Text.didYouMean(name, managed);
    }
}
