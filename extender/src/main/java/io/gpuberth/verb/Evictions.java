package io.gpuberth.verb;

import io.gpuberth.cluster.PodFacts;
import io.gpuberth.input.Json;
import io.gpuberth.inventory.Claim;
import io.gpuberth.inventory.Inventory;
import io.gpuberth.inventory.Judge;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Tenant;
import io.gpuberth.model.Preemption;
import io.gpuberth.vendor.KnownPod;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The preempt verb for one pod. The scheduler chose victims by node totals, which may free nothing on any one device,
 * and it checks nothing of the reply. So each answer must also free all that the scheduler's own victims did.
 */
final class Evictions {
    private final Inventory inventory;
    private final Judge.Hearing hearing;
    private final KnownPod pod;

    Evictions(Inventory inventory, Judge.Hearing hearing, KnownPod pod) {
        this.inventory = inventory;
        this.hearing = hearing;
        this.pod = pod;
    }

    /** Nodes where no eviction helps, or none is needed, are left out. */
    JsonNode answer(Map<String, List<String>> proposed) {
        ObjectNode reply = Json.object();
        ObjectNode byNode = reply.putObject("NodeNameToMetaVictims");
        Map<String, Integer> allowed = new HashMap<>();
        inventory.budgets().forEach(budget -> allowed.put(budget.ref().key(), budget.disruptionsAllowed()));
        proposed.forEach((name, uids) -> Optional.ofNullable(inventory.view(name))
                .flatMap(node -> choose(node, Set.copyOf(uids), allowed))
                .filter(eviction -> !eviction.victims().isEmpty())
                .ifPresent(eviction -> {
                    ObjectNode victims = byNode.putObject(name).put("NumPDBViolations", eviction.budgetViolations());
                    ArrayNode pods = victims.putArray("Pods");
                    eviction.victims().forEach(victim -> pods.addObject().put("UID", victim.uid()));
                }));
        return reply;
    }

    private Optional<Preemption.Eviction> choose(NodeView node, Set<String> proposed, Map<String, Integer> allowed) {
        List<Tenant> lower = node.tenants().stream()
                .filter(tenant -> tenant.pod().priority() < pod.priority())
                .toList();
        // Berth cannot tell what else the scheduler's victims were in the way of, so then it only adds to them.
        boolean keepProposed = !pod.managed()
                || pod.facts().spec().entangled()
                || lower.stream()
                        .anyMatch(tenant -> proposed.contains(tenant.pod().uid())
                                && tenant.pod().facts().spec().repels());
        List<Preemption.Candidate> candidates =
                lower.stream().map(this::candidate).toList();
        Set<Preemption.Candidate> required = candidates.stream()
                .filter(candidate -> keepProposed && proposed.contains(candidate.uid()))
                .collect(Collectors.toSet());
        return Preemption.choose(candidates, required, allowed, victims -> fitsWithout(node, victims));
    }

    private boolean fitsWithout(NodeView node, Set<Preemption.Candidate> victims) {
        Set<String> uids = victims.stream().map(Preemption.Candidate::uid).collect(Collectors.toSet());
        Predicate<Tenant> staying = tenant -> !uids.contains(tenant.pod().uid());
        return totalsHold(node, staying)
                && hearing.refusal(node, node.withClaims(node.boundWith(staying), pod)) == null;
    }

    private boolean totalsHold(NodeView node, Predicate<Tenant> staying) {
        List<KnownPod> coming = Stream.concat(
                        node.claims().stream(),
                        node.reservations().stream().filter(claim -> claim.pod().priority() >= pod.priority()))
                .map(Claim::pod)
                .filter(other -> !other.uid().equals(pod.uid()))
                .toList();
        return node.lacking(pod, staying, coming).isEmpty();
    }

    private Preemption.Candidate candidate(Tenant tenant) {
        PodFacts facts = tenant.pod().facts();
        return new Preemption.Candidate(
                facts.uid(),
                tenant.pod().priority(),
                facts.deleting(),
                inventory.budgets().stream()
                        .filter(budget -> budget.covers(facts))
                        .map(budget -> budget.ref().key())
                        .collect(Collectors.toSet()),
                tenant.allocation().grants().stream()
                        .map(grant -> grant.resource() + "/" + grant.device())
                        .collect(Collectors.toSet()));
    }
}
