package io.gpuberth.scheduler.simulation;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The Eviction API, with the controllers of disruption budgets and of replicas. A budget covers the pods whose label app is its name. */
final class Evictions {
    /** Each pod as it was just before its eviction. */
    final List<JsonNode> evicted = new ArrayList<>();

    int gracePeriod = 2_000;

    private final World world;
    private final Map<String, Integer> allowed = new HashMap<>();

    Evictions(World world) {
        this.world = world;
    }

    /** No pod comes back under the budget, so it only shrinks. */
    void setBudget(String app, int disruptions) {
        allowed.put(app, disruptions);
        ObjectNode budget = Json.object().put("kind", "PodDisruptionBudget");
        budget.putObject("metadata").put("namespace", "default").put("name", app);
        budget.withObject("/spec/selector/matchLabels").put("app", app);
        budget.putObject("status").put("disruptionsAllowed", disruptions);
        world.store.cluster.put(budget);
    }

    int disruptionsAllowed(String app) {
        return allowed.getOrDefault(app, Integer.MAX_VALUE);
    }

    static String app(JsonNode pod) {
        return pod.at("/metadata/labels/app").asString("");
    }

    List<String> names() {
        return evicted.stream().map(pod -> Store.ref(pod).name()).toList();
    }

    boolean evict(ObjectRef ref, String uid, boolean dryRun) {
        Store store = world.store;
        JsonNode pod = store.pod(ref.namespace(), ref.name())
                .filter(found -> Store.uid(found).equals(uid))
                .orElse(null);
        if (pod == null || pod.path("metadata").has("deletionTimestamp")) {
            return true;
        }
        int left = disruptionsAllowed(app(pod));
        if (left == 0 || dryRun) {
            return left > 0;
        }
        evicted.add(pod);
        store.edit(pod, it -> it.withObjectProperty("metadata").put("deletionTimestamp", "2030-01-01T00:00:00Z"));
        if (allowed.containsKey(app(pod))) {
            setBudget(app(pod), left - 1);
        }
        Kubelet kubelet = world.kubelet(Store.nodeOf(pod));
        world.later(gracePeriod, () -> kubelet.stop(pod, () -> kubelet.forceDelete(pod)));
        if (pod.path("metadata").has("ownerReferences")) {
            // A ReplicaSet replaces a pod at once, and a StatefulSet once it has gone.
            world.later(world.dice.chance(0.5) ? 5 : gracePeriod + 50, () -> store.create(replacementOf(pod)));
        }
        return true;
    }

    private ObjectNode replacementOf(JsonNode pod) {
        ObjectNode copy = (ObjectNode) pod.deepCopy();
        copy.remove("status");
        copy.withObjectProperty("spec").remove("nodeName");
        copy.withObjectProperty("metadata")
                .remove(List.of("annotations", "finalizers"))
                .put("name", Store.ref(pod).name() + "-again")
                .put(
                        "creationTimestamp",
                        VirtualLoop.EPOCH
                                .plusMillis(world.time.now())
                                .truncatedTo(ChronoUnit.SECONDS)
                                .toString());
        return copy;
    }
}
