package io.gpuberth.report.defrag;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Grant;
import io.gpuberth.report.ItemList;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.scheduler.evaluate.StayReason;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * A plan as {@code berth defrag} prints it. It begins as an {@link ItemList} does.
 *
 * @param roomOn the node that fits the waiting pod after the moves, or empty
 * @param staying without the pods of other namespaces
 */
public record DefragReport(
        String apiVersion,
        int total,
        List<MoveItem> items,
        String summary,
        int freedGpus,
        List<String> emptiedNodes,
        String roomOn,
        List<StayingItem> staying) {
    /** @param devices the ids, in the order of the containers */
    public record MoveItem(String namespace, String name, String from, String to, List<String> devices) {}

    public record StayingItem(String namespace, String name, String node, String reason, String message) {}

    public static DefragReport of(MovePlan plan, String summary) {
        return new DefragReport(
                ItemList.API_VERSION,
                plan.moves().size(),
                plan.moves().stream().map(DefragReport::item).toList(),
                summary,
                plan.freedDevices(),
                plan.emptiedNodes(),
                plan.roomOn(),
                plan.staying().stream()
                        .filter(each -> each.reason() != StayReason.NOT_SELECTED)
                        .sorted(Comparator.comparing(MovePlan.StayingPod::reason)
                                .thenComparing(each -> each.pod().facts().namespace())
                                .thenComparing(each -> each.pod().facts().name()))
                        .map(DefragReport::item)
                        .toList());
    }

    private static MoveItem item(MovePlan.PodMove move) {
        PodFacts pod = move.pod().facts();
        return new MoveItem(
                pod.namespace(),
                pod.name(),
                move.from(),
                move.to(),
                move.devices().grants().stream().map(Grant::device).distinct().toList());
    }

    private static StayingItem item(MovePlan.StayingPod staying) {
        PodFacts pod = staying.pod().facts();
        return new StayingItem(
                pod.namespace(),
                pod.name(),
                pod.node(),
                staying.reason().name().toLowerCase(Locale.ROOT),
                staying.reason().sentence());
    }
}
