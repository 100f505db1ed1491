package io.gpuberth.scheduler.extender;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.PodInfo;
import io.gpuberth.device.RefusalMessages;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.evaluate.SoftPreferences;
import io.gpuberth.scheduler.extender.ExtenderArgs.NodeList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Returns every offered node that a pod fits, and a reason for each of the others. A pod whose place must be fixed early gets
 * only one: a member of a group, one for which room was made, and one that will reach bind late.
 */
final class FilterVerb {
    /** The nodes that fit, in the request's form. {@code failedNodes} are those where an eviction could help. */
    record ExtenderFilterResult(
            @Nullable NodeList nodes,
            @Nullable List<String> nodeNames,
            Map<String, String> failedNodes,
            Map<String, String> failedAndUnresolvableNodes,
            String error) {}

    private final ClusterCache cache;
    private final VerbParts parts;
    private final GroupFilter groups;

    FilterVerb(VerbParts parts) {
        this.cache = parts.cache();
        this.parts = parts;
        this.groups = new GroupFilter(parts);
    }

    ExtenderFilterResult answer(ExtenderArgs args, PodInfo pod) {
        parts.binder().expectedBinds().awaitOthers(pod.uid());
        long revision = cache.revision();
        PodEvaluation evaluation = parts.evaluator().evaluate(pod);
        Map<Refusal, List<String>> refused = new LinkedHashMap<>();
        List<String> offered = args.nodeNames();
        List<String> fitting = offered != null ? filterNames(evaluation, offered, refused) : new ArrayList<>();
        List<RawObject> objects =
                offered != null ? List.of() : filterObjects(evaluation, args.nodeObjects(), fitting, refused);
        List<String> passed = narrow(pod, fitting, refused);
        refused.forEach((refusal, nodes) -> parts.telemetry().refused(refusal.reason(), nodes.size()));

        Optional<String> held = !passed.isEmpty() && parts.roomHolder().reachesBindLate(pod)
                ? holdOne(args, pod, evaluation, passed)
                : Optional.empty();
        if (held.isPresent()) {
            passed = List.of(held.get());
        } else {
            parts.roomHolder().filtered(pod, passed.isEmpty());
            if (passed.size() == 1 && pod.managed()) {
                // The scheduler skips prioritize when one node is left.
                parts.binder().expectedBinds().expect(pod);
            } else if (passed.isEmpty() && pod.fault().isEmpty()) {
                BitSet indexes = indexes(refused);
                parts.requeuer().refused(pod, indexes, evaluation.headroom(), revision);
                parts.preemptor().refused(pod, manifest(args), indexes, revision);
            }
        }
        return new ExtenderFilterResult(
                offered != null
                        ? null
                        : new NodeList(passed.equals(fitting) ? objects : named(passed, args.nodeObjects())),
                offered != null ? passed : null,
                messages(refused, true),
                messages(refused, false),
                "");
    }

    /** Like the scheduler with a nominated node, it looks no further once the room that was planned for the pod is there. */
    private List<String> narrow(PodInfo pod, List<String> fitting, Map<Refusal, List<String>> refused) {
        List<String> passed = pod.facts().group() == null ? fitting : groups.narrow(pod, fitting, refused);
        String planned = cache.movingPods().plannedNode(pod);
        return !planned.isEmpty() && passed.contains(planned) ? List.of(planned) : passed;
    }

    private static List<RawObject> named(List<String> names, List<RawObject> nodes) {
        Set<String> wanted = Set.copyOf(names);
        return nodes.stream()
                .filter(node ->
                        wanted.contains(ObjectRef.of("Node", node.tree()).name()))
                .toList();
    }

    /** Empty if none of the nodes is in the cache, as for the made-up nodes of a simulation. */
    private Optional<String> holdOne(ExtenderArgs args, PodInfo pod, PodEvaluation evaluation, List<String> fitting) {
        List<NodeView> nodes = fitting.stream()
                .flatMap(name -> Stream.ofNullable(cache.view(name)))
                .toList();
        if (nodes.isEmpty()) {
            return Optional.empty();
        }
        String best = new SoftPreferences(pod.facts(), manifest(args), cache.nodes())
                .best(nodes, evaluation.costs(nodes))
                .name();
        parts.roomHolder().hold(pod, best);
        return Optional.of(best);
    }

    private static JsonNode manifest(ExtenderArgs args) {
        return requireNonNull(args.pod()).tree();
    }

    private List<String> filterNames(PodEvaluation evaluation, List<String> names, Map<Refusal, List<String>> refused) {
        List<String> fitting = new ArrayList<>(names.size());
        for (String name : names) {
            Refusal refusal = evaluation.refusal(cache.anyView(name));
            if (refusal == null) {
                fitting.add(name);
            } else {
                refused.computeIfAbsent(refusal, unused -> new ArrayList<>()).add(name);
            }
        }
        return fitting;
    }

    /** Also adds the names of those that fit to {@code fittingNames}, so that no Node is parsed twice. */
    private List<RawObject> filterObjects(
            PodEvaluation evaluation,
            List<RawObject> objects,
            List<String> fittingNames,
            Map<Refusal, List<String>> refused) {
        List<RawObject> fitting = new ArrayList<>();
        for (RawObject object : objects) {
            JsonNode node = object.tree();
            Refusal refusal = refusal(evaluation, node);
            String name = Text.line(ObjectRef.of("Node", node).name(), Limits.NAME_CHARS);
            if (refusal == null) {
                fitting.add(object);
                fittingNames.add(name);
            } else {
                refused.computeIfAbsent(refusal, unused -> new ArrayList<>()).add(name);
            }
        }
        return fitting;
    }

    private @Nullable Refusal refusal(PodEvaluation evaluation, JsonNode node) {
        try {
            return evaluation.refusal(cache.viewOf(cache.vendors().facts().node(node)));
        } catch (BadInput e) {
            return Refusal.never(Reason.BAD_INVENTORY, "", e.getMessage());
        }
    }

    private static Map<String, String> messages(Map<Refusal, List<String>> refused, boolean resolvable) {
        Map<String, String> byNode = new LinkedHashMap<>();
        refused.forEach((refusal, nodes) -> {
            if (refusal.resolvable() == resolvable) {
                String message = RefusalMessages.forScheduler(refusal);
                nodes.forEach(node -> byNode.put(node, message));
            }
        });
        return byNode;
    }

    private BitSet indexes(Map<Refusal, List<String>> refused) {
        BitSet indexes = new BitSet();
        refused.values().stream()
                .flatMap(List::stream)
                .map(cache::view)
                .filter(Objects::nonNull)
                .forEach(node -> indexes.set(node.index()));
        return indexes;
    }
}
