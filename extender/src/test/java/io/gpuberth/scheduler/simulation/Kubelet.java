package io.gpuberth.scheduler.simulation;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.KubeletAdmission;
import io.gpuberth.testkit.PluginApi;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One node's kubelet and plugins. It fails the run when a container does not get what it was promised. */
final class Kubelet implements PluginApi {
    private final World world;
    private final Store store;
    private final String node;
    private final KubeletAdmission admission = new KubeletAdmission(this);
    private final List<JsonNode> waiting = new ArrayList<>();
    private final Set<String> takenUp = new HashSet<>();
    private final Set<String> lostCards = new HashSet<>();
    private final Set<String> killed = new HashSet<>();
    private long lag;
    private boolean admitting;

    Kubelet(World world, String node) {
        this.world = world;
        this.store = world.store;
        this.node = node;
    }

    /** How long it takes to notice a pod. */
    void setLag(long millis) {
        lag = millis;
    }

    /** A pod that was promised this card may fail: no scheduler can foresee its loss. */
    void loseCard(String id) {
        lostCards.add(id);
    }

    void arrive(JsonNode pod) {
        waiting.add(pod);
        world.later(lag + reaction(), this::admitWaiting);
    }

    void stopPlugins() {
        admission.stopPlugins(node);
    }

    void startPlugins() {
        admission.startPlugins(node);
    }

    void betweenAdmissions(Runnable action) {
        if (admitting) {
            world.later(50, () -> betweenAdmissions(action));
        } else {
            action.run();
        }
    }

    /** Once the pod has been admitted or rejected, frees its devices and runs the action. */
    void stop(JsonNode pod, Runnable then) {
        // A pod that a test made as running was never taken up.
        if (takenUp.contains(Store.uid(pod)) || Store.phase(pod).equals("Running")) {
            admission.release(Store.uid(pod));
            then.run();
        } else if (store.current(pod).isPresent()) {
            world.later(500, () -> stop(pod, then));
        }
    }

    void forceDelete(JsonNode pod) {
        killed.add(Store.uid(pod));
        admission.release(Store.uid(pod));
        store.forceDelete(pod);
    }

    /** The machine is gone, and the garbage collector fails and deletes its pod. */
    void collect(JsonNode pod) {
        waiting.removeIf(each -> Store.uid(each).equals(Store.uid(pod)));
        store.edit(pod, it -> it.withObjectProperty("status").put("phase", "Failed"));
        forceDelete(pod);
    }

    private void admitWaiting() {
        if (admitting || store.node(node).isEmpty()) {
            world.later(200, this::admitWaiting);
            return;
        }
        List<JsonNode> batch = KubeletAdmission.inOrder(waiting);
        waiting.clear();
        admitting = true;
        // A kubelet that has yet to hear of a deletion calls the plugin for that pod too.
        batch.forEach(this::admit);
        admitting = false;
    }

    private void admit(JsonNode pod) {
        world.time.note("{} admits {}", node, Store.ref(pod));
        int known = admission.problems().size();
        boolean admitted = admission.admit(pod);
        takenUp.add(Store.uid(pod));
        if (killed.contains(Store.uid(pod))) {
            admission.release(Store.uid(pod));
        }
        boolean excused = !admitted
                && lostCards.stream()
                        .anyMatch(id -> Store.annotation(pod, Keys.RECORD).contains("\"id\":\"" + id + "\""));
        if (admission.problems().size() > known && !excused) {
            throw new AssertionError(admission.problems().get(known));
        }
        world.later(reaction(), () -> {
            report(pod, admitted ? "Pending" : "Failed");
            world.later(reaction(), () -> report(pod, "Running"));
        });
    }

    private void report(JsonNode pod, String phase) {
        store.edit(pod, it -> {
            if (!Store.isFinished(it)) {
                ObjectNode status = it.putObject("status")
                        .put("phase", phase)
                        .put(
                                "startTime",
                                VirtualLoop.EPOCH.plusMillis(world.time.now()).toString());
                if (phase.equals("Failed")) {
                    status.put("reason", "UnexpectedAdmissionError");
                }
            }
        });
    }

    private int reaction() {
        return world.dice.strikes(Fault.SLOW_KUBELET) ? world.dice.delay() : world.dice.between(1, 60);
    }

    private Store inItsTime() {
        if (world.dice.strikes(Fault.SLOW_PLUGIN)) {
            world.time.run(world.dice.between(1, 600));
        }
        return store;
    }

    @Override
    public Optional<JsonNode> node(String name) {
        return inItsTime().node(name);
    }

    @Override
    public Optional<JsonNode> pod(String namespace, String name) {
        return inItsTime().pod(namespace, name);
    }

    @Override
    public List<JsonNode> pendingPods(String name) {
        return inItsTime().pendingPods(name);
    }

    @Override
    public void annotatePod(String namespace, String name, Map<String, String> annotations) {
        inItsTime().annotatePod(namespace, name, annotations);
    }

    @Override
    public void removeNodeAnnotation(String name, String key) {
        inItsTime().removeNodeAnnotation(name, key);
        world.time.note("{}'s plugin removes the lock", node);
    }
}
