package io.gpuberth.cli;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.scheduler.bind.stored.RoomPlan;
import io.gpuberth.scheduler.upkeep.PlanEvents;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads what has become of the pods of a {@link RoomPlan}. */
record MoveOutcomes(KubeClient client, FactsReader facts) {
    /** Says where each pod went, and returns whether the plan has done its work. */
    boolean report(RoomPlan plan, Consumer<String> out) {
        List<PodFacts> pods = new ArrayList<>(
                podsIn(plan.victims().stream().map(victim -> victim.pod().namespace())));
        pods.sort(Comparator.comparingLong(PodFacts::created));
        boolean complete = true;
        boolean allEvicted = true;
        for (RoomPlan.Victim victim : plan.victims()) {
            String name = victim.pod().ref().key();
            RoomPlan.Replacement expected = victim.replacement();
            if (isRunning(find(victim))) {
                out.accept(name + " was not moved");
                allEvicted = false;
            } else if (expected != null) {
                Optional<PodFacts> replacement = pods.stream()
                        .filter(pod -> pod.bound() && expected.matches(pod))
                        .min(Comparator.comparing(pod -> !pod.node().equals(expected.node())));
                replacement.ifPresent(pods::remove);
                out.accept(replacement
                        .map(pod -> name + " is replaced by " + pod.name() + " on " + pod.node()
                                + (pod.node().equals(expected.node())
                                        ? ""
                                        : ", though " + expected.node() + " was planned"))
                        .orElse(name + " has no replacement on a node yet"));
                complete &= replacement.isPresent();
            }
        }
        RoomPlan.PodIdentity waiting = plan.waiting();
        if (waiting != null) {
            String node = client.find(waiting.ref())
                    .map(pod -> facts.podAsStored(pod).node())
                    .orElse("");
            out.accept(waiting.ref().key() + (node.isEmpty() ? " has no node yet" : " is on " + node));
            // Once the pod is in, the moves that are left are not needed.
            complete &= !node.isEmpty();
        } else {
            complete &= allEvicted;
        }
        if (!complete) {
            out.accept(whyAbandoned(plan));
        }
        return complete;
    }

    private String whyAbandoned(RoomPlan plan) {
        List<JsonNode> events = new ArrayList<>();
        try {
            client.list(
                    WatchSource.of("Event", "default")
                            .withFields("reason=" + PlanEvents.ABANDONED + ",involvedObject.uid=" + plan.uid()),
                    events::add);
        } catch (ApiException e) {
            return "the Events of node " + plan.node() + " say why (" + e.getMessage() + ")";
        }
        return events.stream()
                .max(Comparator.comparingLong(ObjectRef::version))
                .map(event -> "Berth last said: " + Json.text(event.path("message")))
                .orElse("the moves off " + plan.node() + " were no longer needed, or were taken back");
    }

    List<PodFacts> podsIn(Stream<String> namespaces) {
        List<PodFacts> pods = new ArrayList<>();
        namespaces
                .distinct()
                .forEach(namespace ->
                        client.list(WatchSource.of("Pod", namespace), pod -> pods.add(facts.podAsStored(pod))));
        return pods;
    }

    Optional<PodFacts> find(RoomPlan.Victim victim) {
        return client.find(victim.pod().ref())
                .map(facts::podAsStored)
                .filter(pod -> pod.uid().equals(victim.pod().uid()) && pod.phase() != PodFacts.PodPhase.FINISHED);
    }

    static boolean isRunning(Optional<PodFacts> pod) {
        return pod.filter(found -> !found.deleting()).isPresent();
    }
}
