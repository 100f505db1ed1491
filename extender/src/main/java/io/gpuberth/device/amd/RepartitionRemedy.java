package io.gpuberth.device.amd;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.ProfileChoice;
import io.gpuberth.model.amd.State;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.report.explain.Explanation.RemedyKind;
import io.gpuberth.report.explain.RemedyHook;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Names the emptiest AMD node on which another of its profiles would hold the pod. */
record RepartitionRemedy(AmdVendor amd) implements RemedyHook {
    @Override
    public Optional<Remedy> remedy(PodInfo pod, List<NodeView> nodes, WatchedObjects documents) {
        if (pod.demand().needs().stream().noneMatch(need -> AmdVendor.RESOURCES.contains(need.resource()))) {
            return Optional.empty();
        }
        return nodes.stream()
                .sorted(Comparator.comparingLong(
                        node -> NodeReports.devicePods(node).count()))
                .flatMap(node ->
                        profileThatFits(pod, node.facts(), documents).map(profile -> advice(node, profile)).stream())
                .findFirst();
    }

    private Optional<String> profileThatFits(PodInfo pod, NodeFacts facts, WatchedObjects documents) {
        AmdNode node = amd.read(facts, documents).orElse(null);
        if (node == null || node.state() != State.READY) {
            return Optional.empty();
        }
        return amd.profiles(facts, documents).stream()
                .flatMap(profiles -> profiles.byName().values().stream())
                .filter(profile -> !profile.name().equals(node.profileName())
                        && ProfileChoice.faults(profile, node).isEmpty())
                .filter(profile -> {
                    NodeState idle = new NodeState(amd.poolsUnder(profile, facts, node), facts.host(), Host.NONE, null);
                    return Fit.check(idle, pod.demand()) == null;
                })
                .map(Profile::name)
                .findFirst();
    }

    private static Remedy advice(NodeView node, String profile) {
        long pods = NodeReports.devicePods(node).count();
        return Remedy.of(
                RemedyKind.REPARTITION,
                node.name(),
                "It fits on " + node.name() + " under the profile " + Text.quote(profile)
                        + " (berth partition plan " + node.name() + " --profile " + Text.line(profile, 64) + ")."
                        + (pods == 0 ? "" : " Its " + Phrases.count(pods, "GPU pod") + " would have to end first."));
    }
}
