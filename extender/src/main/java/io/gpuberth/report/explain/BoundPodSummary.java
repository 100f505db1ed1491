package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.BoundPod;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What explain says of a pod that no longer waits for a node. */
final class BoundPodSummary {
    private BoundPodSummary() {}

    static String finished(JsonNode status) {
        String why = (Json.text(status.path("reason")) + " " + Json.text(status.path("message"))).strip();
        return "It has " + Json.text(status.path("phase")).toLowerCase(Locale.ROOT) + ", and holds no device."
                + (why.isEmpty() ? "" : " The kubelet says: " + Text.line(why, 500));
    }

    static String placed(PodInfo pod, @Nullable NodeView node, JsonNode status) {
        StringBuilder text =
                new StringBuilder("It is on the node " + pod.facts().node());
        Optional<BoundPod> boundPod = Stream.ofNullable(node)
                .flatMap(view -> view.boundPods().stream())
                .filter(each -> each.pod().uid().equals(pod.uid()))
                .findFirst();
        for (Pool pool : node == null ? List.<Pool>of() : node.idle().pools()) {
            Set<String> ids = boundPod.map(
                            each -> each.allocation().footprint(pool.resource()).keySet())
                    .orElse(Set.of());
            if (!ids.isEmpty()) {
                text.append(", with ")
                        .append(
                                pool.plugin().is(Plugin.Trait.STEERABLE)
                                        ? pool.resource() + " " + (ids.size() == 1 ? "device " : "devices ")
                                                + Phrases.some(ids, 8)
                                        : ids.size() + " of " + pool.resource() + ", picked by the kubelet");
            }
        }
        text.append('.');
        boundPod.filter(each -> !each.fault().isEmpty())
                .ifPresent(each -> text.append(
                                each.unlocated().isEmpty() ? " Its record is odd: " : " Its devices are unknown: ")
                        .append(each.fault())
                        .append('.'));
        if (!pod.facts().reported()) {
            text.append(
                    " The kubelet has not taken it up yet; if that lasts, check the kubelet and the device plugin there.");
        } else if (pod.facts().phase() == PodFacts.PodPhase.PENDING) {
            String reason = Stream.of("initContainerStatuses", "containerStatuses")
                    .flatMap(list -> status.path(list).valueStream())
                    .map(container -> Json.text(container.at("/state/waiting/reason")))
                    .filter(each -> !each.isEmpty())
                    .findFirst()
                    .orElse("no reason given");
            text.append(" It is Pending only because its containers have not started (")
                    .append(reason)
                    .append(").");
        }
        return text.toString();
    }
}
