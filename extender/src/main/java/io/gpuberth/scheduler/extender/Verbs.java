package io.gpuberth.scheduler.extender;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.model.policy.Scores;
import io.gpuberth.scheduler.bind.Binder;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.gpuberth.scheduler.evaluate.PodEvaluation;
import io.gpuberth.scheduler.evaluate.VictimSearch;
import io.gpuberth.scheduler.upkeep.PodRequeuer;
import java.nio.ByteBuffer;
import java.util.Arrays;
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
    private static final VerbResponse BOUND = VerbResponse.of(Json.object().put("Error", ""));

    private record ReadPod(ByteBuffer sent, PodInfo pod) {}

    private final ClusterCache cache;
    private final NodeEvaluator evaluator;
    private final Binder binder;
    private final PodRequeuer requeuer;
    private final Telemetry telemetry;
    private volatile @Nullable ReadPod lastPod;

    public Verbs(
            ClusterCache cache, NodeEvaluator evaluator, Binder binder, PodRequeuer requeuer, Telemetry telemetry) {
        this.cache = cache;
        this.evaluator = evaluator;
        this.binder = binder;
        this.requeuer = requeuer;
        this.telemetry = telemetry;
    }

    public VerbResponse filter(byte[] body) {
        return answer(body, 200, (request, pod) -> filter(request, pod, new FilterResult(body)));
    }

    public VerbResponse prioritize(byte[] body) {
        return answer(body, 503, this::prioritize);
    }

    public VerbResponse preempt(byte[] body) {
        return answer(body, 503, (request, pod) -> {
            if (request.victims() == null) {
                return VerbResponse.error(400, "the request has neither NodeNameToMetaVictims nor NodeNameToVictims");
            }
            return VerbResponse.of(new VictimSearch(cache, evaluator.evaluate(pod), pod).answer(request.victims()));
        });
    }

    public CompletableFuture<VerbResponse> bind(byte[] body) {
        try {
            return binder.bind(ExtenderArgs.parseBind(body))
                    .thenApply(result -> result.bound() ? BOUND : VerbResponse.error(200, result.message()));
        } catch (BadInput e) {
            return CompletableFuture.completedFuture(VerbResponse.error(400, e.getMessage()));
        }
    }

    /** Filter's reply has a field for faults; the others' have none, and need an HTTP status to be noticed. */
    private VerbResponse answer(byte[] body, int faultStatus, BiFunction<ExtenderArgs, PodInfo, VerbResponse> verb) {
        ExtenderArgs request;
        try {
            request = ExtenderArgs.parse(body);
        } catch (BadInput e) {
            return VerbResponse.error(400, e.getMessage());
        }
        Optional<String> unready = cache.watches().unready();
        if (unready.isPresent()) {
            return VerbResponse.error(faultStatus, unready.get());
        }
        try {
            return verb.apply(request, read(request.pod()));
        } catch (BadInput e) {
            return VerbResponse.error(Math.min(faultStatus, 400), e.getMessage());
        } catch (JacksonException e) {
            return VerbResponse.error(400, Json.malformed(e).getMessage());
        }
    }

    /** Prioritize brings the very pod that filter has just read. */
    private PodInfo read(Span pod) {
        ReadPod last = lastPod;
        if (last == null || !last.sent().equals(pod.bytes())) {
            last = new ReadPod(pod.copy(), cache.vendors().pod(pod.tree()));
            lastPod = last;
        }
        return last.pod();
    }

    private VerbResponse filter(ExtenderArgs request, PodInfo pod, FilterResult result) {
        binder.expectedBinds().awaitOthers(pod.uid());
        long revision = cache.revision();
        PodEvaluation evaluation = evaluator.evaluate(pod);
        NodeNames names = request.names();
        if (names != null) {
            judgeNames(evaluation, names, result);
        } else {
            objects(request).forEach(object -> judgeObject(evaluation, object, result));
        }
        result.refused().forEach((refusal, nodes) -> telemetry.refused(refusal.reason(), nodes.size()));
        if (result.passedCount() == 1 && pod.managed()) {
            // The scheduler skips prioritize when one node is left.
            binder.expectedBinds().expect(pod);
        } else if (result.passedCount() == 0 && pod.fault().isEmpty()) {
            requeuer.refused(pod, indexes(result), evaluation.headroom(), revision);
        }
        return names != null ? result.byName() : result.byObject();
    }

    private void judgeNames(PodEvaluation evaluation, NodeNames names, FilterResult result) {
        List<@Nullable NodeView> nodes = views(names);
        for (int i = 0; i < nodes.size(); i++) {
            Refusal refusal = evaluation.refusal(nodes.get(i));
            if (refusal == null) {
                result.pass(names.start(i), names.end(i));
            } else {
                result.refuse(names.name(i), refusal);
            }
        }
    }

    private void judgeObject(PodEvaluation evaluation, Span object, FilterResult result) {
        JsonNode node = object.tree();
        Refusal refusal;
        try {
            refusal = evaluation.refusal(view(node));
        } catch (BadInput e) {
            refusal = Refusal.never(Reason.BAD_INVENTORY, "", e.getMessage());
        }
        if (refusal == null) {
            result.pass(object.start(), object.end());
        } else {
            result.refuse(Text.line(ObjectRef.of("Node", node).name(), NodeNames.MAX_NAME), refusal);
        }
    }

    private VerbResponse prioritize(ExtenderArgs request, PodInfo pod) {
        ArrayNode scores = Json.MAPPER.createArrayNode();
        if (!pod.demand().wantsDevices()) {
            return VerbResponse.of(scores);
        }
        PodEvaluation evaluation = evaluator.evaluate(pod);
        NodeNames names = request.names();
        double[] costs = evaluation.costs(
                names != null
                        ? views(names)
                        : objects(request).stream().map(this::viewOrNull).toList());
        for (Scores.Score score : Scores.of(costs)) {
            String host = names != null
                    ? names.name(score.node())
                    : ObjectRef.of("Node", objects(request).get(score.node()).tree())
                            .name();
            scores.addObject().put("Host", host).put("Score", score.score());
        }
        binder.expectedBinds().expect(pod);
        return VerbResponse.of(scores);
    }

    private List<@Nullable NodeView> views(NodeNames names) {
        return Arrays.stream(names.slots(cache.nameIndex()))
                .map(ref -> ref == null ? null : ref.view())
                .toList();
    }

    private @Nullable NodeView viewOrNull(Span object) {
        try {
            return view(object.tree());
        } catch (BadInput reportedByFilter) {
            return null;
        }
    }

    private NodeView view(JsonNode node) {
        return cache.viewOf(cache.vendors().facts().node(node));
    }

    private BitSet indexes(FilterResult result) {
        BitSet indexes = new BitSet();
        result.refused().values().stream()
                .flatMap(List::stream)
                .map(cache::viewRef)
                .filter(Objects::nonNull)
                .forEach(ref -> indexes.set(ref.index()));
        return indexes;
    }

    private static List<Span> objects(ExtenderArgs request) {
        if (request.nodes() == null) {
            throw new BadInput("the request has neither NodeNames nor Nodes");
        }
        return request.nodes();
    }
}
