package io.gpuberth.model.room;

import io.gpuberth.model.Allocation;
import io.gpuberth.model.Fit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The nodes as a search makes moves and takes them back. It makes only moves that fit. */
final class PlannedCluster {
    private record MadeMove(DevicePod pod, PlannedNode sourceBefore, PlannedNode targetBefore) {}

    private final MoveRules rules;
    private final Map<String, PlannedNode> nodes = new LinkedHashMap<>();
    private final Map<String, Integer> allowances;
    private final TargetIndex targets;
    private final List<PlannedMove> moves = new ArrayList<>();
    private final List<MadeMove> made = new ArrayList<>();
    private int idleDevices;
    private long trials;

    /** @param reluctance a node is a target only if none with a lower value fits */
    PlannedCluster(MovePlanner input, ToDoubleFunction<PlannedNode> reluctance) {
        rules = input.rules();
        allowances = new HashMap<>(input.allowances());
        targets = new TargetIndex(reluctance);
        input.nodes().forEach(this::put);
    }

    PlannedNode node(String name) {
        return Objects.requireNonNull(nodes.get(name), name);
    }

    Set<String> names() {
        return nodes.keySet();
    }

    List<PlannedMove> moves() {
        return List.copyOf(moves);
    }

    int moveCount() {
        return moves.size();
    }

    /** The usable devices of the idle nodes. */
    int idleDevices() {
        return idleDevices;
    }

    /** How often a pod has been tried on a node. Searches are bounded by it, and not by a clock. */
    long trials() {
        return trials;
    }

    boolean accepts(DevicePod pod, String node) {
        trials++;
        return rules.accepts(pod.id(), node);
    }

    boolean mayMove(DevicePod pod) {
        return pod.movable() && pod.budgets().stream().allMatch(budget -> allowances.getOrDefault(budget, 0) > 0);
    }

    Map<String, Integer> allowances() {
        return allowances;
    }

    /** The devices that the pod would get, or null. */
    @Nullable
    Allocation place(DevicePod pod, PlannedNode node) {
        trials++;
        boolean fits = node.state().free().holds(pod.demand().host())
                && rules.accepts(pod.id(), node.name())
                && Fit.check(node.state(), pod.demand()) == null;
        return fits ? rules.place(pod, node, moves) : null;
    }

    /** Returns whether it could. */
    boolean move(DevicePod pod, String from, String to) {
        PlannedNode source = node(from);
        PlannedNode target = from.equals(to) ? source.without(List.of(pod)) : node(to);
        Allocation devices = mayMove(pod) ? place(pod, target) : null;
        if (devices == null) {
            return false;
        }
        made.add(new MadeMove(pod, source, node(to)));
        moves.add(new PlannedMove(pod.id(), from, to, devices));
        pod.budgets().forEach(budget -> allowances.merge(budget, -1, Integer::sum));
        put(source.without(List.of(pod)));
        put(target.with(pod.movedTo(devices)));
        return true;
    }

    /** To the other node where the pod leaves the least room. Returns whether one fits. */
    boolean moveAway(DevicePod pod, String from, Predicate<PlannedNode> allowed) {
        PlannedNode target = mayMove(pod)
                ? targets.first(
                        pod.demand(),
                        node -> !node.name().equals(from) && allowed.test(node) && place(pod, node) != null)
                : null;
        return target != null && move(pod, from, target.name());
    }

    /** Takes back all but the first {@code count} moves. */
    void undoTo(int count) {
        while (moves.size() > count) {
            moves.remove(moves.size() - 1);
            MadeMove last = made.remove(made.size() - 1);
            last.pod().budgets().forEach(budget -> allowances.merge(budget, 1, Integer::sum));
            put(last.targetBefore());
            put(last.sourceBefore());
        }
    }

    /** To be called when the reluctance to use the node has changed. */
    void rankAgain(String name) {
        targets.put(node(name));
    }

    private void put(PlannedNode node) {
        PlannedNode before = nodes.put(node.name(), node);
        idleDevices -= before != null && before.isIdle() ? before.usableDevices() : 0;
        idleDevices += node.isIdle() ? node.usableDevices() : 0;
        targets.put(node);
    }
}
