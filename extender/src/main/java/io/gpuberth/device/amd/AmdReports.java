package io.gpuberth.device.amd;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Host;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.OnDemand;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.ProfileChoice;
import io.gpuberth.model.amd.Run;
import io.gpuberth.model.amd.State;
import io.gpuberth.report.GaugeHook;
import io.gpuberth.report.Gauges;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.report.explain.Explanation.RemedyKind;
import io.gpuberth.report.explain.RemedyHook;
import io.gpuberth.report.inspect.NodeReport;
import io.gpuberth.report.inspect.NodeReport.PartitioningState;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.report.inspect.PartitioningHook;
import io.gpuberth.report.inspect.TroubleHook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** What AMD adds to the reports and the metrics. */
record AmdReports(AmdVendor amd) implements PartitioningHook, TroubleHook, GaugeHook, RemedyHook {
    @Override
    public Optional<NodeReport.Partitioning> partitioning(NodeFacts facts, WatchedObjects watchedObjects) {
        return amd.read(facts, watchedObjects).map(node -> {
            Run run = node.run();
            PartitioningState state = PartitioningState.valueOf(node.state().name());
            return run == null
                    ? new NodeReport.Partitioning(state, node.profileName(), "", "", "")
                    : new NodeReport.Partitioning(
                            state, node.profileName(), run.step().label(), run.profile(), run.note());
        });
    }

    @Override
    public Optional<String> trouble(NodeFacts facts, WatchedObjects watchedObjects) {
        return amd.read(facts, watchedObjects).flatMap(AmdReports::trouble);
    }

    /** A change by hand that fails leaves the taint on, so the node looks as if it were still under way. */
    static boolean hasFailedByHand(AmdNode node) {
        return node.state() == State.REPARTITIONING
                && (node.run() == null || !node.run().step().isActive())
                && !node.profileName().isEmpty()
                && node.dcm().verdict() == AmdNode.Verdict.FAILURE;
    }

    private static State reportedState(AmdNode node) {
        return hasFailedByHand(node) ? State.FAILED : node.state();
    }

    private static Optional<String> trouble(AmdNode node) {
        State state = reportedState(node);
        return state == State.READY || state == State.REPARTITIONING
                ? Optional.empty()
                : Optional.of(RefusalMessages.of(AmdVendor.whyClosed(state, AmdKeys.GPU)));
    }

    @Override
    public void addGauges(ClusterCache cache, Gauges gauges) {
        List<AmdNode> nodes = cache.nodes().stream()
                .flatMap(node -> amd.read(node.facts(), cache.watchedObjects()).stream())
                .toList();
        for (State state : State.values()) {
            long count =
                    nodes.stream().filter(node -> reportedState(node) == state).count();
            gauges.add(
                    "berth_amd_nodes",
                    "AMD nodes by partition state; only ready ones take GPU pods.",
                    Labels.of("state", state.label()),
                    (double) count);
        }
        gauges.add(
                "berth_repartitions_in_flight",
                "Nodes that count against repartition-max-nodes.",
                Labels.EMPTY,
                (double) nodes.stream().filter(OnDemand::isInFlight).count());
    }

    /** Names the emptiest node on which another of its profiles would hold the pod. */
    @Override
    public Optional<Remedy> remedy(PodInfo pod, List<NodeView> nodes, WatchedObjects watchedObjects) {
        if (pod.demand().needs().stream().noneMatch(need -> AmdVendor.RESOURCES.contains(need.resource()))) {
            return Optional.empty();
        }
        return nodes.stream()
                .sorted(Comparator.comparingLong(
                        node -> NodeReports.devicePods(node).count()))
                .flatMap(node ->
                        profileThatFits(pod, node.facts(), watchedObjects)
                                .map(profile -> advice(node, profile))
                                .stream())
                .findFirst();
    }

    private Optional<String> profileThatFits(PodInfo pod, NodeFacts facts, WatchedObjects watchedObjects) {
        AmdNode node = amd.read(facts, watchedObjects).orElse(null);
        if (node == null || node.state() != State.READY) {
            return Optional.empty();
        }
        return amd.profiles(facts, watchedObjects).stream()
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
