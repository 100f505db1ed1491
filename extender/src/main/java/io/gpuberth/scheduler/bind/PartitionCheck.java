package io.gpuberth.scheduler.bind;

import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.Telemetry;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * Reads the Node afresh before a pod gets partitions. A repartition closes the node and then looks for intents, so
 * either it sees this bind's, or this read sees it.
 */
record PartitionCheck(BindAttempt.Shared shared, BindSteps steps, NodeView node, Demand demand) {
    void run(Runnable open, Consumer<Refusal> closed, Consumer<ApiException> failed) {
        if (!wantsPartitions()) {
            open.run();
            return;
        }
        steps.send(
                Telemetry.Wait.API,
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

    private boolean wantsPartitions() {
        for (Need need : demand.needs()) {
            Pool pool = node.idle().pool(need.resource());
            if (pool != null && pool.plugin().is(Plugin.Trait.PARTITIONED)) {
                return true;
            }
        }
        return false;
    }

    private NodeState idle(JsonNode read) {
        ClusterCache cache = shared.cache();
        return cache.vendors().node(cache.vendors().facts().node(read), cache.documents(), fault -> {});
    }
}
