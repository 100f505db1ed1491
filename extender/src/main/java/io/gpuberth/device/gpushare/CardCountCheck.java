package io.gpuberth.device.gpushare;

import static io.gpuberth.device.gpushare.GpuShareVendor.CARDS;
import static io.gpuberth.device.gpushare.GpuShareVendor.MEMORY;

import io.gpuberth.device.Disagreement;
import io.gpuberth.device.Hook.ContradictionHook;
import io.gpuberth.device.Hook.HalfWrittenHook;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import java.util.Collection;
import java.util.Optional;

/**
 * Whether a node's count of cards goes with its memory. The plugin writes the count at once and the kubelet the memory
 * up to 10 s later, so in between the size of a card comes out wrong.
 */
final class CardCountCheck implements HalfWrittenHook, ContradictionHook {
    private static final String DISAGREE =
            "the node's " + CARDS + " and " + MEMORY + " disagree, so a card may be gone";
    private static final int MOST_CARDS = 64;

    /** What the node shows by itself. */
    static Optional<Disagreement> check(NodeFacts node, Pool pool) {
        long total = node.capacity(MEMORY);
        int cards = pool.devices().size();
        if (total % cards != 0) {
            return Optional.of(new Disagreement(DISAGREE, total + " does not divide among " + cards + " cards"));
        }
        long open = pool.devices().stream()
                .filter(card -> card.status() == Device.Status.OPEN)
                .count();
        return node.allocatable(MEMORY) >= open * (total / cards)
                ? Optional.empty()
                : Optional.of(new Disagreement(
                        "the kubelet counts some of the node's " + MEMORY + " as unhealthy",
                        "name the faulty card in the node's unhealthy-gpu ConfigMap",
                        node.allocatable(MEMORY) + " of " + total + " are allocatable"));
    }

    /** A node that had nothing allocatable has just heard from its plugin, which writes the count first. */
    @Override
    public Optional<Disagreement> halfWritten(NodeFacts before, NodeFacts node) {
        long cards = before.capacity(CARDS);
        long total = before.capacity(MEMORY);
        if (cards == 0 || before.allocatable(MEMORY) == 0 || node.allocatable(MEMORY) == 0 || total < cards) {
            return Optional.empty();
        }
        long now = node.capacity(MEMORY);
        boolean onlyCount = node.capacity(CARDS) != cards && now == total;
        boolean onlyMemory = node.capacity(CARDS) == cards && now != total && holdsCardsOf(now, total / cards);
        // After a state that was itself half written, this is the second half.
        return total % cards == 0 && (onlyCount || onlyMemory)
                ? Optional.of(new Disagreement(
                        DISAGREE,
                        "they went from " + cards + " and " + total + " to " + node.capacity(CARDS) + " and " + now))
                : Optional.empty();
    }

    /** Pods carry their card's size. Owners can edit that, so it counts only where no other pod bears the node out. */
    @Override
    public Optional<Disagreement> contradiction(Pool pool, NodeFacts node, Collection<PodInfo> bound) {
        long total = node.capacity(MEMORY);
        long size = total / Math.max(1, node.capacity(CARDS));
        Disagreement found = null;
        for (PodInfo pod : bound) {
            long seen = GpuShareHandOff.number(pod.facts().annotation(GpuShareHandOff.CARD_SIZE));
            long share = pod.facts().spec().requests().getOrDefault(MEMORY, 0L);
            if (share == 0) {
                continue;
            }
            if (seen == size) {
                return Optional.empty();
            }
            if (found == null && seen >= share && holdsCardsOf(total, seen)) {
                found = new Disagreement(
                        DISAGREE,
                        "they make cards of " + size + ", but " + pod.facts().ref() + " was given one of " + seen
                                + "; if the cards were replaced, delete that pod");
            }
        }
        return Optional.ofNullable(found);
    }

    /** A change of the plugin's unit multiplies the total by far more than a node has cards. */
    private static boolean holdsCardsOf(long total, long size) {
        return total % size == 0 && total / size <= MOST_CARDS;
    }
}
