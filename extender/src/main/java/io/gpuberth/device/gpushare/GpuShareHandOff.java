package io.gpuberth.device.gpushare;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.HandOff;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Allocation;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Device;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.RecordedDevices;
import io.gpuberth.scheduler.bind.stored.AllocationRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * The plugin serves the oldest Pending, unassigned pod whose size equals the count that it is asked for. So pods of
 * one size share a lane, except on a node with one card, where there is nothing to confuse.
 */
final class GpuShareHandOff implements HandOff {
    /** Written by Alibaba's managed scheduler: amounts by container position and card. */
    static final String MANAGED_ALLOCATION = "scheduler.framework.gpushare.allocation";

    static final String CARD_SIZE = "ALIYUN_COM_GPU_MEM_DEV";

    private static final String AMOUNT = "ALIYUN_COM_GPU_MEM_POD";
    private static final String CARD = "ALIYUN_COM_GPU_MEM_IDX";
    private static final String ASSIGNED = "ALIYUN_COM_GPU_MEM_ASSIGNED";
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");

    @Override
    public Set<String> lanes(Need need, Pool pool) {
        return pool.devices().size() == 1 ? Set.of() : Set.of(lane(appTotal(need)));
    }

    @Override
    public Set<String> occupiedLanes(PodFacts pod, Need need, Pool pool) {
        if (pool.devices().size() == 1 || pod.phase() != PodFacts.PodPhase.PENDING) {
            return Set.of();
        }
        if (pod.annotation(ASSIGNED).equals("false")) {
            return Set.of(lane(appTotal(need)));
        }
        // A pod that bypassed every extender would be given the next pod's assignment, also if its manifest is a copy.
        boolean copied = !pod.annotation(AllocationRecord.KEY).isEmpty() && !AllocationRecord.isOn(pod);
        return pod.reported() || (pod.annotation(ASSIGNED).equals("true") && !copied)
                ? Set.of()
                : need.asks().stream().map(ask -> lane(ask.memory())).collect(Collectors.toSet());
    }

    @Override
    public Map<String, String> annotations(
            PodFacts pod, List<Grant> grants, String node, NodeState state, Instant now) {
        Pool pool = requireNonNull(state.pool(GpuShareVendor.MEMORY));
        Device card = pool.devices().get(pool.indexOf(grants.get(0).device()));
        long amount = new Allocation(grants).total(GpuShareVendor.MEMORY).memory();
        long nanos = TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano();
        return Map.of(
                CARD,
                card.id(),
                AMOUNT,
                Long.toString(amount),
                CARD_SIZE,
                Long.toString(card.capacity().memory()),
                "ALIYUN_COM_GPU_MEM_ASSUME_TIME",
                Long.toString(nanos),
                ASSIGNED,
                "false");
    }

    @Override
    public List<RecordedDevices> recordedDevices(PodFacts pod, List<Need> needs, NodeState node) {
        Need need = needs.get(0);
        List<RecordedDevices> sources = new ArrayList<>();
        if (pod.annotations().containsKey(CARD)) {
            sources.add(indexed(pod, need));
        }
        if (pod.annotations().containsKey(MANAGED_ALLOCATION)) {
            sources.add(managed(pod, need));
        }
        if (sources.stream().allMatch(source -> source.entries().isEmpty())
                && requireNonNull(node.pool(GpuShareVendor.MEMORY)).devices().size() == 1) {
            sources.add(new RecordedDevices("the node's only card", onCard(need, 0, 0), "", false));
        }
        return sources;
    }

    /** A whole number, or -1. */
    static long number(String text) {
        return NUMBER.matcher(text.strip()).matches() ? Long.parseLong(text.strip()) : -1;
    }

    private static RecordedDevices indexed(PodFacts pod, Need need) {
        long card = number(pod.annotation(CARD));
        if (card < 0) {
            return RecordedDevices.inAnnotation(CARD, List.of(), notAnIndex(pod.annotation(CARD)));
        }
        // The amount is the pod's total, and so a container's only where one asks.
        long amount = need.asks().size() == 1 ? number(pod.annotation(AMOUNT)) : 0;
        return new RecordedDevices("the gpushare plugin's annotations", onCard(need, card, amount), "", false);
    }

    private static List<Grant> onCard(Need need, long card, long amount) {
        return need.asks().stream()
                .map(ask -> entry(ask.container(), card, amount > 0 ? amount : ask.memory()))
                .toList();
    }

    private static RecordedDevices managed(PodFacts pod, Need need) {
        JsonNode byContainer;
        try {
            byContainer = Json.parse(pod.annotation(MANAGED_ALLOCATION));
        } catch (BadInput e) {
            return RecordedDevices.inAnnotation(MANAGED_ALLOCATION, List.of(), e.getMessage());
        }
        List<String> apps = pod.spec().containers().stream()
                .filter(container -> container.lifetime() == Lifetime.APP)
                .map(PodSpec.Container::name)
                .toList();
        List<Grant> entries = new ArrayList<>();
        List<String> defects = new ArrayList<>();
        for (Map.Entry<String, JsonNode> byCard : byContainer.properties()) {
            long at = number(byCard.getKey());
            for (Map.Entry<String, JsonNode> share : byCard.getValue().properties()) {
                long amount = number(Json.text(share.getValue()));
                if (number(share.getKey()) < 0) {
                    defects.add(notAnIndex(share.getKey()));
                }
                entries.add(entry(
                        at >= 0 && at < apps.size() ? apps.get((int) at) : "",
                        number(share.getKey()),
                        amount < 0 ? RecordedDevices.ALL : amount));
            }
        }
        // Where the parts fall short of the limit, any one of the cards may hold the rest.
        boolean covered = true;
        for (Ask ask : need.asks()) {
            long sum = entries.stream()
                    .filter(entry -> entry.container().equals(ask.container()))
                    .mapToLong(Grant::memory)
                    .sum();
            covered &= sum >= ask.memory();
            if (sum != ask.memory()) {
                defects.add("container " + Text.quote(ask.container()) + " asks for " + ask.memory()
                        + " of memory, not " + sum);
            }
        }
        return new RecordedDevices(
                "annotation " + MANAGED_ALLOCATION, entries, defects.isEmpty() ? "" : defects.get(0), covered);
    }

    private static Grant entry(String container, long card, long memory) {
        return new Grant(GpuShareVendor.MEMORY, container, Lifetime.APP, Long.toString(card), memory, 0);
    }

    private static String notAnIndex(String text) {
        return Text.quote(text) + " is not a card index";
    }

    private static long appTotal(Need need) {
        long total = 0;
        for (Ask ask : need.asks()) {
            total += ask.lifetime() == Lifetime.APP ? ask.memory() : 0;
        }
        return total;
    }

    private static String lane(long size) {
        return "gpushare/" + size;
    }
}
