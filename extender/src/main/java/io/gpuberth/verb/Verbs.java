package io.gpuberth.verb;

import io.gpuberth.bind.Binder;
import io.gpuberth.cluster.Ref;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Telemetry;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Scores;
import io.gpuberth.upkeep.Waker;
import io.gpuberth.vendor.KnownPod;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** Answers the scheduler. All but bind read memory only and write nothing. Safe on any thread. */
public final class Verbs {
    private static final Reply BOUND = Reply.of(Json.object().put("Error", ""));

    private record ReadPod(ByteBuffer sent, KnownPod pod) {}

    private final Inventory inventory;
    private final Judge judge;
    private final Binder binder;
    private final Waker waker;
    private final Telemetry telemetry;
    private volatile @Nullable ReadPod lastPod;

    Verbs(Inventory inventory, Judge judge, Binder binder, Waker waker, Telemetry telemetry) {
        this.inventory = inventory;
        this.judge = judge;
        this.binder = binder;
        this.waker = waker;
        this.telemetry = telemetry;
    }

    public Reply filter(byte[] body) {
        return answer(body, 200, (request, pod) -> filter(request, pod, new FilterResult(body)));
    }

    public Reply prioritize(byte[] body) {
        return answer(body, 503, this::prioritize);
    }

    public Reply preempt(byte[] body) {
        return answer(body, 503, (request, pod) -> {
            if (request.victims() == null) {
                return Reply.error(400, "the request has neither NodeNameToMetaVictims nor NodeNameToVictims");
            }
            return Reply.of(new Evictions(inventory, judge.hear(pod), pod).answer(request.victims()));
        });
    }

    public CompletableFuture<Reply> bind(byte[] body) {
        try {
            return binder.bind(Request.parseBind(body))
                    .thenApply(error -> error.isEmpty() ? BOUND : Reply.error(200, error));
        } catch (BadInput e) {
            return CompletableFuture.completedFuture(Reply.error(400, e.getMessage()));
        }
    }

    /** Filter's reply has a field for faults; the others' have none, and need an HTTP status to be noticed. */
    private Reply answer(byte[] body, int faultStatus, BiFunction<Request, KnownPod, Reply> verb) {
        Request request;
        try {
            request = Request.parse(body);
        } catch (BadInput e) {
            return Reply.error(400, e.getMessage());
        }
        Optional<String> unready = inventory.watches().unready();
        if (unready.isPresent()) {
            return Reply.error(faultStatus, unready.get());
        }
        try {
            return verb.apply(request, read(request.pod()));
        } catch (BadInput e) {
            return Reply.error(Math.min(faultStatus, 400), e.getMessage());
        } catch (JacksonException e) {
            return Reply.error(400, Json.malformed(e).getMessage());
        }
    }

    /** Prioritize brings the very pod that filter has just read. */
    private KnownPod read(Span pod) {
        ReadPod last = lastPod;
        if (last == null || !last.sent().equals(pod.bytes())) {
            last = new ReadPod(pod.copy(), inventory.vendors().pod(pod.tree()));
            lastPod = last;
        }
        return last.pod();
    }

    private Reply filter(Request request, KnownPod pod, FilterResult result) {
        binder.arrivals().awaitOthers(pod.uid());
        long revision = inventory.revision();
        Judge.Hearing hearing = judge.hear(pod);
        NodeNames names = request.names();
        if (names != null) {
            judgeNames(hearing, names, result);
        } else {
            objects(request).forEach(object -> judgeObject(hearing, object, result));
        }
        result.refused().forEach((refusal, nodes) -> telemetry.refused(refusal.reason(), nodes.size()));
        if (result.passedCount() == 1 && pod.managed()) {
            // The scheduler skips prioritize when one node is left.
            binder.arrivals().expect(pod);
        } else if (result.passedCount() == 0 && pod.fault().isEmpty()) {
            waker.refused(pod, indexes(result), hearing.headroom(), revision);
        }
        return names != null ? result.byName() : result.byObject();
    }

    private void judgeNames(Judge.Hearing hearing, NodeNames names, FilterResult result) {
        @Nullable Refusal[] refusals = hearing.refusals(names.slots(inventory.directory()));
        for (int i = 0; i < refusals.length; i++) {
            Refusal refusal = refusals[i];
            if (refusal == null) {
                result.pass(names.start(i), names.end(i));
            } else {
                result.refuse(names.name(i), refusal);
            }
        }
    }

    private void judgeObject(Judge.Hearing hearing, Span object, FilterResult result) {
        JsonNode node = object.tree();
        Refusal refusal;
        try {
            refusal = hearing.refusal(view(node));
        } catch (BadInput e) {
            refusal = Refusal.never(Reason.BAD_INVENTORY, "", e.getMessage());
        }
        if (refusal == null) {
            result.pass(object.start(), object.end());
        } else {
            result.refuse(Text.line(Ref.of("Node", node).name(), NodeNames.MAX_NAME), refusal);
        }
    }

    private Reply prioritize(Request request, KnownPod pod) {
        ArrayNode scores = Json.MAPPER.createArrayNode();
        if (!pod.demand().wantsDevices()) {
            return Reply.of(scores);
        }
        Judge.Hearing hearing = judge.hear(pod);
        NodeNames names = request.names();
        double[] costs = names != null
                ? hearing.costs(names.slots(inventory.directory()))
                : objects(request).stream()
                        .mapToDouble(object -> costOfObject(hearing, object))
                        .toArray();
        for (Scores.Score score : Scores.of(costs)) {
            String host = names != null
                    ? names.name(score.node())
                    : Ref.of("Node", objects(request).get(score.node()).tree()).name();
            scores.addObject().put("Host", host).put("Score", score.score());
        }
        binder.arrivals().expect(pod);
        return Reply.of(scores);
    }

    private double costOfObject(Judge.Hearing hearing, Span object) {
        try {
            return hearing.cost(view(object.tree()));
        } catch (BadInput reportedByFilter) {
            return Double.POSITIVE_INFINITY;
        }
    }

    private NodeView view(JsonNode node) {
        return inventory.viewOf(inventory.vendors().facts().node(node));
    }

    private BitSet indexes(FilterResult result) {
        BitSet indexes = new BitSet();
        result.refused().values().stream()
                .flatMap(List::stream)
                .map(inventory::slot)
                .filter(Objects::nonNull)
                .forEach(slot -> indexes.set(slot.index()));
        return indexes;
    }

    private static List<Span> objects(Request request) {
        if (request.nodes() == null) {
            throw new BadInput("the request has neither NodeNames nor Nodes");
        }
        return request.nodes();
    }
}
