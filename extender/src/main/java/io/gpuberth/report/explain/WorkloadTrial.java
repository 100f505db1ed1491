package io.gpuberth.report.explain;

import io.gpuberth.device.PodInfo;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.file.PodTemplate;
import io.gpuberth.kube.file.SkippedDocument;
import io.gpuberth.kube.file.Workloads;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.explain.Explanation.PodCause;
import io.gpuberth.report.explain.Explanation.PodVerdict;
import io.gpuberth.report.explain.Explanation.Remedy;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.cache.PodGroup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Places all the pods of a file together, so that each finds the room that those before it have left. */
final class WorkloadTrial {
    private record ReadTemplate(PodTemplate template, JsonNode manifest, PodInfo pod) {
        /** Its partners may come later in the file. */
        boolean needsOthers() {
            return pod.selectors().affinity() != null && !pod.seeks(pod);
        }

        boolean isInGroupOf(ReadTemplate other) {
            GroupMembership own = pod.facts().group();
            GroupMembership its = other.pod.facts().group();
            return own != null
                    && its != null
                    && own.id().equals(its.id())
                    && pod.facts().namespace().equals(other.pod.facts().namespace());
        }
    }

    private final Explainer explainer;
    private final List<NodeView> nodes;
    private final int detailed;
    private final Predicate<String> newClaims;
    private final ClusterCache cache;
    private final List<ReadTemplate> templates = new ArrayList<>();
    private TrialCluster cluster;
    private boolean anyPlaced;

    /** {@code newClaims} says which volume claims, as NAMESPACE/NAME, count as existing besides the cluster's. */
    WorkloadTrial(Explainer explainer, List<NodeView> nodes, int detailed, Predicate<String> newClaims) {
        this.explainer = explainer;
        this.nodes = nodes;
        this.detailed = detailed;
        this.newClaims = newClaims;
        this.cluster = explainer.emptyTrial();
        this.cache = cluster.cache();
    }

    /** One explanation for each template, and one for each document whose pods cannot be told. Call it once. */
    List<Explanation> explain(Workloads file) {
        for (PodTemplate template : file.templates()) {
            JsonNode manifest = asNew(template.pod(), "manifest-" + templates.size());
            templates.add(new ReadTemplate(template, manifest, cache.vendors().pod(manifest)));
        }
        List<Explanation> all = new ArrayList<>();
        templates.stream()
                .sorted(Comparator.comparing(ReadTemplate::needsOthers))
                .forEachOrdered(each -> all.add(explain(each)));
        file.skipped().stream()
                .filter(SkippedDocument::hidesPods)
                .forEach(each -> all.add(Explanation.untried(
                        each.ref(),
                        PodVerdict.UNKNOWN,
                        "Berth cannot tell which pods this " + each.ref().kind() + " makes.",
                        "",
                        List.of())));
        return all;
    }

    private Explanation explain(ReadTemplate read) {
        PodInfo pod = read.pod();
        int members = templates.stream()
                .filter(read::isInGroupOf)
                .mapToInt(each -> each.template().together())
                .sum();
        Replicas replicas = replicas(read, members);
        List<PodCause> causes = new ArrayList<>(explainer.causes(pod, false, newClaims));
        boolean apart = read.template().together() < read.template().replicas();
        GroupCause.ofManifest(pod, cache, apart ? members : Math.max(members, replicas.count()), apart)
                .ifPresent(causes::add);

        Scenario start = Scenario.of(read.manifest(), pod, cluster);
        Replicas.PlacedReplicas placed = replicas.place(start);
        boolean allFit = placed.count() == replicas.count();
        Scenario shown = allFit ? start : placed.next();
        PodTrial trial = shown.trial();
        Set<String> taken = new TreeSet<>(placed.nodes());
        List<NodeResult> results = trial.on(replicas.nodes().stream()
                .filter(node -> allFit || !replicas.onePerNode() || !taken.contains(node.name()))
                .toList());
        Diagnosis diagnosis = new Diagnosis(shown.pod(), trial.evaluation(), causes, results, cache);

        PodVerdict verdict = !allFit
                ? PodVerdict.BLOCKED
                : placed.needsDra() && causes.isEmpty() ? PodVerdict.UNKNOWN : diagnosis.verdict();
        String summary = (replicas.count() == 1 || !causes.isEmpty()
                        ? diagnosis.summary()
                        : summary(replicas, placed, diagnosis, verdict))
                + (anyPlaced && !allFit && causes.isEmpty() ? " The pods before it in the file were placed first." : "")
                + (read.template().replicas() == 0 ? " It has no replicas now, so one was tried." : "");
        List<Remedy> remedies =
                allFit || !pod.fault().isEmpty() ? List.of() : new Remedies(start, replicas, placed).of(results);
        boolean starts = causes.isEmpty() && replicas.start(placed);
        if (starts && read.template().replicas() > 0) {
            cluster = placed.next().cluster();
            anyPlaced |= placed.count() > 0 && pod.managed();
        }
        return explainer.explanation(
                shown,
                diagnosis,
                new Explainer.Answer(
                        verdict, summary, remedies, replicas.count(), starts ? placed.count() : 0, caveats(read)),
                detailed);
    }

    private List<String> caveats(ReadTemplate read) {
        return Stream.concat(
                        Unjudged.atCreation(read.manifest(), read.pod().facts(), cache.quotas()).stream(),
                        Stream.of(read.template().caveat()).filter(caveat -> !caveat.isEmpty()))
                .toList();
    }

    private Replicas replicas(ReadTemplate read, int members) {
        Optional<PodGroup> group = cache.groups().starting(read.pod());
        int groupSize = group.map(PodGroup::startingSize).orElse(0);
        if (read.template().runsOnEveryNode()) {
            NodeMatcher matcher = read.pod().facts().waiting().rules().matcher();
            List<NodeView> matching = nodes.stream()
                    .filter(node -> matcher.matches(node.facts()) && !SchedulerChecks.isDown(node.facts()))
                    .toList();
            return new Replicas(Math.max(1, matching.size()), matching.isEmpty() ? nodes : matching, true, groupSize);
        }
        // A lone pod's group is taken to be filled up with copies of it.
        int copies = read.template().isPlainPod() && members == 1
                ? group.map(PodGroup::missing).orElse(0)
                : 0;
        return new Replicas(Math.max(1, read.template().replicas()) + copies, nodes, false, groupSize);
    }

    private static String summary(
            Replicas replicas, Replicas.PlacedReplicas placed, Diagnosis diagnosis, PodVerdict verdict) {
        if (placed.count() == replicas.count()) {
            String where = " on " + Phrases.some(new TreeSet<>(placed.nodes()), 3);
            return "All " + replicas.count() + " replicas "
                    + (verdict == PodVerdict.FITS
                            ? "fit" + where + "."
                            : "may fit" + where + ", but "
                                    + diagnosis
                                            .doubt()
                                            .orElse("some need a DRA driver's devices, which only the scheduler counts")
                                    + ".");
        }
        return placed.count() + " of " + replicas.count() + " replicas fit"
                + (!replicas.start(placed) && placed.count() > 0 ? ", so their group does not start. " : ". ")
                + (placed.count() == 0
                        ? diagnosis.summary()
                        : "For the next, "
                                + diagnosis
                                        .nearestMiss()
                                        .map(nearest ->
                                                "the nearest miss is " + nearest.name() + ": " + diagnosis.reason())
                                        .orElse("no node that is left has its devices")
                                + ".");
    }

    /** For the output of kubectl get, the question is whether another such pod would fit. */
    private static JsonNode asNew(ObjectNode manifest, String uid) {
        ObjectNode pod = manifest.deepCopy();
        if (pod.remove("status") != null && pod.path("metadata").has("uid")) {
            pod.withObjectProperty("spec").remove("nodeName");
        }
        pod.withObjectProperty("metadata").put("uid", uid).remove("deletionTimestamp");
        return pod;
    }
}
