package io.gpuberth.report.doctor;

import io.gpuberth.input.Text;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.report.doctor.OtherSchedulerHook.OtherScheduler;
import io.gpuberth.scheduler.cache.NodeView;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Whether a vendor's own scheduler, running beside a confined Berth, serves any of Berth's nodes. */
record NodeOverlap(DoctorContext context, OtherScheduler other, List<JsonNode> pods) {
    private static final String CHECK = OtherSchedulersCheck.CHECK;

    List<Finding> findings() {
        List<Finding> found = new ArrayList<>();
        // During a rollout its pods differ, and any of them may lead.
        List<LabelSelector> selectors =
                pods.stream().map(this::selector).distinct().toList();
        Predicate<NodeView> theirs = node ->
                selectors.stream().anyMatch(each -> each.matches(node.facts().labels()));
        String remedy = other.selectorFlag().isEmpty()
                ? "Leave these nodes out of Berth's node-selector, or stop that scheduler."
                : "Make its " + other.selectorFlag()
                        + " and Berth's node-selector select different nodes, and restart it.";
        found.addAll(Finding.problem(
                        CHECK, other.name() + " and Berth overlap, and can give a device away twice, on", remedy)
                .ifAny(nodes(context.cache().nodes(), theirs)));
        if (found.isEmpty()) {
            found.add(Finding.ok(CHECK, other.name() + " is running, and its nodes do not overlap with Berth's"));
        }
        found.addAll(Finding.warning(
                        CHECK,
                        "neither " + other.name() + " nor Berth serves",
                        "Give each the label of one of the two.")
                .ifAny(nodes(context.cache().outsideNodes(), theirs.negate())));
        found.addAll(Finding.problem(
                        CHECK,
                        other.name() + " and Berth's would race for the pods that name",
                        "Take that name out of Berth's scheduler.name and scheduler.aliases.")
                .ifAny(sharedNames()));
        return found;
    }

    /** One that cannot be read, as when it comes from a variable, is taken to select every node. */
    private LabelSelector selector(JsonNode pod) {
        List<String> given = other.selectorFlag().isEmpty() ? List.of() : PodScan.flagValues(pod, other.selectorFlag());
        // The flag is a map, in which a key's last value counts.
        Map<String, String> pairByKey = new TreeMap<>();
        given.forEach(value -> Text.list(value).forEach(pair -> pairByKey.put(pair.split("=", 2)[0], pair)));
        return LabelSelector.parse(String.join(",", pairByKey.values())).orElse(LabelSelector.EVERYTHING);
    }

    private List<String> nodes(Collection<NodeView> nodes, Predicate<NodeView> concerned) {
        return nodes.stream()
                .filter(this::hasItsDevices)
                .filter(concerned)
                .map(NodeView::name)
                .toList();
    }

    private boolean hasItsDevices(NodeView node) {
        return node.idle().pools().stream()
                .flatMap(pool -> context.cache().vendors().of(pool.resource()).hook(OtherSchedulerHook.class).stream())
                .anyMatch(hook -> hook.otherScheduler().equals(other));
    }

    private List<String> sharedNames() {
        return pods.stream()
                .flatMap(pod -> PodScan.flagValues(pod, "--scheduler-name").stream())
                .filter(name -> context.berthSchedulers().stream()
                        .anyMatch(each -> each.names().contains(name)))
                .toList();
    }
}
