package io.gpuberth.scheduler.bind;

import io.gpuberth.device.Hook.RecheckHook;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * Reads the Node afresh before the Binding, where a {@link RecheckHook} asks for it. Such a vendor closes the node and
 * then looks for intents, so either it sees this bind's intent, or this read sees the node closed.
 */
record NodeRecheck(BindAttempt.Shared shared, BindSteps steps, NodeView node, Demand demand) {
    void run(Runnable open, Consumer<Refusal> closed, Consumer<ApiException> failed) {
        if (!isNeeded()) {
            open.run();
            return;
        }
        steps.send(
                Telemetry.WaitCause.API,
                () -> shared.cluster().get(ObjectRef.node(node.name())),
                read -> {
                    Refusal refusal = Fit.check(idle(read), demand);
                    if (refusal == null) {
                        open.run();
                    } else {
                        closed.accept(refusal);
                    }
                },
                failed);
    }

    private boolean isNeeded() {
        for (Need need : demand.needs()) {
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

    private NodeState idle(JsonNode read) {
        ClusterCache cache = shared.cache();
        return cache.vendors().node(cache.vendors().facts().node(read), cache.watchedObjects(), fault -> {});
    }
}
