package io.gpuberth.scheduler.extender;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.scheduler.cache.ClusterCache;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Reads each request, hands it to its verb, and turns a fault into a reply. Safe on any thread. */
public final class Verbs {
    /** The path, and the label in metrics, of the verb that scores pods without devices. */
    public static final String PRIORITIZE_CPU_PODS = "prioritize-cpu-pods";

    private final ClusterCache cache;
    private final FilterVerb filter;
    private final PrioritizeVerb prioritize;
    private final PrioritizeCpuPodsVerb prioritizeCpuPods;
    private final PreemptVerb preempt;
    private final BindVerb bind;

    public Verbs(VerbParts parts) {
        this.cache = parts.cache();
        this.filter = new FilterVerb(parts);
        this.prioritize =
                new PrioritizeVerb(cache, parts.evaluator(), parts.binder().expectedBinds());
        this.prioritizeCpuPods = new PrioritizeCpuPodsVerb(cache, parts.evaluator());
        this.preempt = new PreemptVerb(cache, parts.evaluator(), parts.preemptor());
        this.bind = new BindVerb(parts.binder());
    }

    public VerbResponse filter(byte[] body) {
        return answer(body, ExtenderArgs.class, ExtenderArgs::pod, 200, filter::answer);
    }

    public VerbResponse prioritize(byte[] body) {
        return answer(body, ExtenderArgs.class, ExtenderArgs::pod, 503, prioritize::answer);
    }

    public VerbResponse prioritizeCpuPods(byte[] body) {
        return answer(body, ExtenderArgs.class, ExtenderArgs::pod, 503, prioritizeCpuPods::answer);
    }

    public VerbResponse preempt(byte[] body) {
        return answer(body, ExtenderPreemptionArgs.class, ExtenderPreemptionArgs::pod, 503, preempt::answer);
    }

    /** Completes on the event loop. */
    public CompletableFuture<VerbResponse> bind(byte[] body) {
        try {
            if (body.length > Limits.BIND_BODY_BYTES) {
                throw new BadInput("a bind request holds four names, and this one has " + body.length + " bytes");
            }
            return bind.answer(WireFormat.read(body, BindVerb.ExtenderBindingArgs.class));
        } catch (BadInput e) {
            return CompletableFuture.completedFuture(VerbResponse.error(400, e.getMessage()));
        }
    }

    /** Filter's reply has a field for faults; the others' have none, and need an HTTP status to be noticed. */
    private <T> VerbResponse answer(
            byte[] body,
            Class<T> type,
            Function<T, @Nullable RawObject> podOf,
            int faultStatus,
            BiFunction<T, PodInfo, Object> verb) {
        T request;
        try {
            request = WireFormat.read(body, type);
        } catch (BadInput e) {
            return VerbResponse.error(400, e.getMessage());
        }
        RawObject pod = podOf.apply(request);
        if (pod == null) {
            return VerbResponse.error(400, "the request has no Pod");
        }
        Optional<String> unready = cache.watches().unready();
        if (unready.isPresent()) {
            return VerbResponse.error(faultStatus, unready.get());
        }
        try {
            return VerbResponse.ok(verb.apply(request, cache.vendors().pod(pod.tree())));
        } catch (BadInput e) {
            return VerbResponse.error(Math.min(faultStatus, 400), e.getMessage());
        } catch (JacksonException e) {
            return VerbResponse.error(400, Json.malformed(e).getMessage());
        }
    }
}
