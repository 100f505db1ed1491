package io.gpuberth.report.defrag;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Phrases;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.evaluate.MovePlan;
import io.gpuberth.scheduler.evaluate.MoveSearch;
import io.gpuberth.scheduler.evaluate.StayReason;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What {@code berth defrag} is asked.
 *
 * @param namespace whose pods may move; empty for all
 * @param waiting the pod to make room for, in any namespace if its own is empty; null to empty nodes
 */
public record DefragQuery(String namespace, @Nullable ObjectRef waiting, int maxMoves) {
    /**
     * @param summary what the plan achieves, or why there is none
     * @param failed no room can be made for the waiting pod
     */
    public record DefragAnswer(
            MovePlan plan,
            String summary,
            boolean failed,
            @Nullable PodFacts waiting) {}

    public DefragAnswer answer(ClusterSession session) {
        MoveSnapshot snapshot = MoveSnapshot.take(session, namespace);
        return waiting == null
                ? emptyNodes(snapshot.search())
                : makeRoom(snapshot.search(), find(waiting, snapshot.cluster().cache()));
    }

    private DefragAnswer emptyNodes(MoveSearch search) {
        MovePlan plan = search.emptyNodes(maxMoves);
        String summary = plan.moves().isEmpty()
                ? "Berth finds no moves that leave more GPUs on idle nodes" + bounds() + "."
                : Phrases.count(plan.moves().size(), "move") + " would leave "
                        + Phrases.count(plan.freedDevices(), "more GPU") + " on idle nodes, by emptying "
                        + Phrases.some(plan.emptiedNodes(), 5) + ".";
        return new DefragAnswer(plan, summary, false, null);
    }

    private DefragAnswer makeRoom(MoveSearch search, PodInfo pod) {
        String name = pod.facts().ref().key();
        MovePlan plan = search.makeRoomFor(pod, maxMoves);
        Optional<StayReason> obstacle = search.obstacle(pod);
        String summary;
        if (obstacle.isPresent()) {
            summary = "Berth cannot plan for " + name + ": "
                    + (pod.fault().isEmpty() ? obstacle.get().sentence() + ", which it cannot judge" : pod.fault())
                    + ".";
        } else if (plan.roomOn().isEmpty()) {
            summary = "Berth finds no moves that let " + name + " in" + bounds() + "."
                    + (plan.searchCut() ? " The search was cut short." : "") + " berth explain says what it lacks.";
        } else if (plan.moves().isEmpty()) {
            summary = name + " fits on " + plan.roomOn() + " with no move.";
        } else {
            summary = Phrases.count(plan.moves().size(), "move") + " would let " + name + " in on " + plan.roomOn()
                    + "." + (plan.searchCut() ? " The search for fewer was cut short." : "");
        }
        return new DefragAnswer(plan, summary, plan.roomOn().isEmpty(), pod.facts());
    }

    private String bounds() {
        return (maxMoves == Integer.MAX_VALUE ? "" : " within --max-moves " + maxMoves)
                + (namespace.isEmpty() ? "" : ", among the pods of the namespace " + namespace + " (-A tries all)");
    }

    private static PodInfo find(ObjectRef wanted, ClusterCache cache) {
        List<PodInfo> named = cache.pods().stream()
                .filter(pod -> pod.facts().name().equals(wanted.name()))
                .toList();
        List<PodInfo> found = named.stream()
                .filter(pod -> wanted.namespace().isEmpty()
                        || wanted.namespace().equals(pod.facts().namespace()))
                .toList();
        String all = Phrases.some(
                named.stream().map(pod -> pod.facts().ref().key()).sorted().toList(), 3);
        if (found.isEmpty()) {
            throw new ApiException(
                    404, wanted + " is not among the live pods" + (named.isEmpty() ? "" : "; there is " + all));
        }
        if (found.size() > 1) {
            throw new BadInput("--for: several pods have that name (" + all + "); give NAMESPACE/NAME");
        }
        PodInfo pod = found.get(0);
        if (pod.facts().bound() || pod.facts().deleting()) {
            throw new BadInput("--for: " + pod.facts().ref() + " is not waiting: "
                    + (pod.facts().bound() ? "it is on " + pod.facts().node() : "it is being deleted"));
        }
        if (!pod.managed()) {
            throw new BadInput("--for: " + pod.facts().ref() + " asks for no device that Berth manages");
        }
        return pod;
    }
}
