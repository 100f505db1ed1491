package io.gpuberth.report.explain;

import io.gpuberth.admission.ManifestWarnings;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.PodOutline;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.SkippedDocument;
import io.gpuberth.kube.file.Workloads;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.settings.Catalog;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What {@code berth explain} is asked. With neither a pod nor a file, it asks about every waiting device pod.
 *
 * @param namespace empty for all
 * @param podName NAME, pod/NAME or NAMESPACE/NAME; or empty
 * @param nodeName the only node to try, or empty
 * @param nearest how many nodes to show device by device
 */
public record ExplainQuery(
        String namespace, String podName, @Nullable Path file, String nodeName, int nearest) {
    public boolean isListing() {
        return file == null && podName.isEmpty();
    }

    /** With {@code brief}, a listing has only each pod's verdict and summary. */
    public List<Explanation> answer(ClusterSession session, boolean brief) throws IOException {
        Vendors vendors = session.vendors();
        if (file != null) {
            return tryTogether(workloads(file, vendors), session);
        }
        List<JsonNode> pods = new ArrayList<>();
        ObjectRef wanted = wanted();
        ClusterSnapshot snapshot = session.snapshot(pod -> {
            if (matches(pod, wanted, vendors)) {
                pods.add(isListing() ? outline(pod, vendors) : pod);
            }
        });
        ClusterCache cache = snapshot.cache();
        if (pods.isEmpty() && !isListing()) {
            pods.add(finished(session.reader(), wanted, cache));
        }
        if (!isListing()) {
            warnOfInput(pods, session);
        }
        List<NodeView> nodes = nodes(snapshot);
        Explainer explainer = explainer(session, snapshot);
        return pods.stream()
                .filter(pod -> !isListing() || cache.serves(vendors.facts().pod(pod)))
                .sorted(Comparator.comparing(pod -> ObjectRef.of("Pod", pod).key()))
                .map(pod ->
                        brief && isListing() ? explainer.summarize(pod, nodes) : explainer.explain(pod, nodes, nearest))
                .toList();
    }

    private Workloads workloads(Path path, Vendors vendors) throws IOException {
        boolean piped = path.toString().equals("-");
        try {
            Workloads found = ClusterFile.workloads(
                    YamlFile.parse(piped ? YamlFile.text(System.in) : YamlFile.text(path)), namespace, vendors.facts());
            if (found.templates().isEmpty() && found.skipped().stream().noneMatch(SkippedDocument::hidesPods)) {
                throw new BadInput("holds no pod, nor a workload that makes one");
            }
            return found;
        } catch (BadInput e) {
            throw e.in(piped ? "standard input" : path.toString());
        }
    }

    private List<Explanation> tryTogether(Workloads workloads, ClusterSession session) {
        ClusterSnapshot snapshot = session.snapshot(pod -> {}, workloads.quotas());
        warnOfInput(workloads.written(), session);
        workloads.skipped().forEach(each -> session.warnings().accept(each.message() + "."));
        return new WorkloadTrial(
                        explainer(session, snapshot),
                        nodes(snapshot),
                        nearest,
                        // The session has warned if the claims could not be listed.
                        claim -> workloads.volumeClaims().contains(claim)
                                || snapshot.refused().contains(WatchSource.VOLUME_CLAIMS))
                .explain(workloads);
    }

    private static void warnOfInput(List<JsonNode> manifests, ClusterSession session) {
        ManifestWarnings warnings = new ManifestWarnings(session.vendors());
        manifests.forEach(manifest -> warnings.naming(manifest).forEach(session.warnings()));
    }

    private List<NodeView> nodes(ClusterSnapshot snapshot) {
        return nodeName.isEmpty() ? snapshot.cache().allViews() : List.of(snapshot.node(nodeName));
    }

    private static Explainer explainer(ClusterSession session, ClusterSnapshot snapshot) {
        // A file says nothing of how long its pods have waited.
        Instant now = session.reader().isLive() ? Instant.now() : Instant.MIN;
        return new Explainer(
                snapshot.cache(),
                snapshot.evaluator(),
                session.installation().schedulerNames(),
                now,
                session.settings().get(Catalog.PREEMPTION));
    }

    /** An empty namespace or name stands for any. */
    private ObjectRef wanted() {
        return podName.isEmpty()
                ? ObjectRef.pod(namespace, "")
                : ObjectRef.podArgument(podName, namespace)
                        .orElseThrow(
                                () -> new BadInput(Text.quote(podName) + " is not a pod's name; for a file, use -f"));
    }

    private static boolean matches(JsonNode pod, ObjectRef wanted, Vendors vendors) {
        ObjectRef ref = ObjectRef.of("Pod", pod);
        if (!wanted.namespace().isEmpty() && !wanted.namespace().equals(ref.namespace())) {
            return false;
        }
        if (!wanted.name().isEmpty()) {
            return wanted.name().equals(ref.name());
        }
        if (!Json.text(pod.at("/spec/nodeName")).isEmpty()) {
            return false;
        }
        PodFacts facts;
        try {
            facts = vendors.facts().pod(pod);
        } catch (BadInput reportedByTheCache) {
            return false;
        }
        return facts.phase() == PodFacts.PodPhase.PENDING
                && !facts.spec().extendedResources().isEmpty();
    }

    /** A queue of large pods, kept whole, could exceed the heap. */
    private static JsonNode outline(JsonNode pod, Vendors vendors) {
        return PodOutline.of(pod, vendors.facts().pod(pod).annotations()::containsKey);
    }

    /** The snapshot leaves out the finished pods. */
    private static JsonNode finished(ClusterReader reader, ObjectRef wanted, ClusterCache cache) {
        String hint = cache.pods().stream()
                .map(pod -> pod.facts().ref())
                .filter(other -> other.name().equals(wanted.name()))
                .map(other ->
                        "; there is one in the namespace " + other.namespace() + ", so try -n " + other.namespace())
                .sorted()
                .findFirst()
                .orElse(wanted.name().matches(".*\\.(yaml|yml|json)") ? "; for a file, use -f" : "");
        Optional<JsonNode> found;
        try {
            found = reader.find(wanted);
        } catch (ApiException e) {
            throw new ApiException(
                    e.status(),
                    wanted + " is not among the live pods" + hint + ". To look for a finished one: " + e.getMessage());
        }
        return found.orElseThrow(() -> new ApiException(404, wanted + " was not found" + hint));
    }
}
