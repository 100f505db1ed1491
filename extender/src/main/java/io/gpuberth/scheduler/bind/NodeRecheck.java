package io.gpuberth.scheduler.bind;

import io.gpuberth.device.Hook.RecheckHook;
import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Need;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the Node afresh before the Binding, where a {@link RecheckHook} asks for it. Such a vendor closes the node and
 * then looks for intents, so either it sees this bind's intent, or this read sees the node closed. A node that
 * DRA serves is read too, since a plugin that had just arrived there would get no hand-off. So is one that the pod's controller has just lost a pod on, which may have been a move.
 */
record NodeRecheck(BindAttempt.Shared shared, BindSteps steps, NodeView node, PodInfo pod) {
    void run(Runnable open, Consumer<Refusal> closed, Consumer<ApiException> failed) {
        if (!isNeeded()) {
            open.run();
            return;
        }
        steps.send(
                Telemetry.WaitCause.API,
                () -> shared.cluster().get(ObjectRef.node(node.name())),
                read -> {
                    Refusal refusal = refusal(shared.cache().vendors().facts().node(read));
                    if (refusal == null) {
                        open.run();
                    } else {
                        closed.accept(refusal);
                    }
                },
                failed);
    }

    private boolean isNeeded() {
        if (shared.cache().movingPods().mayReplaceOneFrom(node.name(), pod.facts())) {
            return true;
        }
        for (Need need : pod.demand().needs()) {
            if (node.draResources().contains(need.resource())) {
                return true;
            }
            Pool pool = node.idle().pool(need.resource());
            if (pool != null
                    && shared.cache()
                            .vendors()
                            .of(need.resource())
                            .hook(RecheckHook.class)
                            .filter(hook -> hook.mayCloseDuringBind(pool))
                            .isPresent()) {
                return true;
            }
        }
        return false;
    }

    private @Nullable Refusal refusal(NodeFacts fresh) {
        if (RoomPlan.of(fresh).filter(plan -> plan.keepsOff(pod.facts())).isPresent()) {
            return Refusal.never(Reason.MOVED_AWAY, "");
        }
        Demand demand = pod.demand();
        List<Need> own = new ArrayList<>();
        for (Need need : demand.needs()) {
            if (!node.draResources().contains(need.resource())) {
                own.add(need);
            } else if (fresh.allocatable(need.resource()) > 0) {
                return Refusal.never(
                        Reason.FENCED,
                        need.resource(),
                        "a device plugin has just taken over from the node's DRA driver");
            }
        }
        ClusterCache cache = shared.cache();
        return Fit.check(
                cache.vendors().node(fresh, cache.watchedObjects(), fault -> {}),
                new Demand(own, demand.host(), demand.preference()));
    }
}
