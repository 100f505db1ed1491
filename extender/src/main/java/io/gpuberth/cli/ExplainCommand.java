package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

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
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.explain.Explainer;
import io.gpuberth.report.explain.Explanation;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
        name = "explain",
        description = "Say why a pod is Pending, or whether a manifest would fit, and what would make it fit.",
        footer = {
            "%nWith neither POD nor -f, it lists the namespace's Pending device pods.",
            "It exits with 3 when the pod, or one in the file, cannot be placed."
        })
final class ExplainCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "POD", description = "NAME, pod/NAME or NAMESPACE/NAME.")
    private String podName = "";

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "Pods or workloads that need not exist yet; - for standard input.")
    private @Nullable Path file;

    @Option(names = "--node", paramLabel = "NODE", description = "Try only this node.")
    private String nodeName = "";

    @Option(
            names = "--nearest",
            paramLabel = "COUNT",
            description = "How many nodes to show device by device. Default: ${DEFAULT-VALUE}.")
    private int nearest = 3;

    @Mixin
    private final Reading reading = new Reading();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws IOException {
        if (file != null && !podName.isEmpty()) {
            throw new BadInput("give a pod's name or -f FILE, not both");
        }
        if (nearest < 0) {
            throw new BadInput("--nearest: " + nearest + " is not 0 or more");
        }
        CommandLine command = requireNonNull(spec).commandLine();
        try (Reading.Session session = reading.open(command.getErr())) {
            String namespace = reading.namespaceOr(session.reader().namespace());
            boolean listing = file == null && podName.isEmpty();
            List<JsonNode> pods =
                    new ArrayList<>(file == null ? List.of() : manifests(file, namespace, session.vendors()));
            ObjectRef wanted = wanted(namespace);
            ClusterSnapshot snapshot = session.snapshot(pod -> {
                if (file == null && matches(pod, wanted, session.vendors())) {
                    pods.add(listing ? outline(pod, session.vendors()) : pod);
                }
            });
            if (pods.isEmpty() && !listing) {
                pods.add(finished(session.reader(), wanted, snapshot.cache()));
            }
            ClusterCache cache = snapshot.cache();
            List<NodeView> nodes = nodeName.isEmpty() ? cache.views() : List.of(Reading.node(cache, nodeName));
            // A file says nothing of how long its pods have waited.
            Instant now = session.reader().isLive() ? Instant.now() : Instant.MIN;
            Explainer explainer = new Explainer(
                    cache, snapshot.evaluator(), session.installed().schedulerNames(), now);
            List<Explanation> explanations = pods.stream()
                    .sorted(Comparator.comparing(pod -> ObjectRef.of("Pod", pod).key()))
                    .map(pod -> explainer.explain(new Explainer.Subject(pod, file == null), nodes, nearest))
                    .toList();
            print(explanations, listing, namespace, command);
            return !listing
                            && explanations.stream()
                                    .anyMatch(each -> each.verdict().equals(Explanation.BLOCKED))
                    ? Reading.EXIT_NO
                    : 0;
        }
    }

    private void print(List<Explanation> explanations, boolean listing, String namespace, CommandLine command) {
        Terminal out = new Terminal(command);
        if (reading.json()) {
            out.json(ItemList.of(explanations));
        } else if (explanations.isEmpty()) {
            command.getErr()
                    .println(
                            namespace.isEmpty()
                                    ? "No device pod is waiting for a node."
                                    : "No device pod is waiting for a node in the namespace " + namespace
                                            + ". Try -A for all.");
        } else if (listing) {
            ExplanationText.printList(explanations, out);
        } else {
            ExplanationText.print(explanations, out);
        }
    }

    /** An empty namespace or name stands for any. */
    private ObjectRef wanted(String namespace) {
        String[] parts = podName.split("/", 2);
        boolean qualified = parts.length == 2 && !Set.of("pod", "pods", "po").contains(parts[0]);
        ObjectRef ref = ObjectRef.pod(qualified ? parts[0] : namespace, parts[parts.length - 1]);
        if (!podName.isEmpty()
                && (!ObjectRef.isName(ref.name()) || (qualified && !ObjectRef.isName(ref.namespace())))) {
            throw new BadInput(Text.quote(podName) + " is not a pod's name; for a file, use -f");
        }
        return ref;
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
        } catch (BadInput reportedByTheInventory) {
            return false;
        }
        return facts.phase() == PodFacts.Phase.PENDING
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

    /** One pod for each workload, since its replicas are alike. */
    private static List<JsonNode> manifests(Path file, String namespace, Vendors vendors) throws IOException {
        boolean piped = file.toString().equals("-");
        try {
            List<JsonNode> documents =
                    YamlFile.parse(piped ? new String(System.in.readAllBytes(), UTF_8) : YamlFile.text(file));
            for (JsonNode document : documents) {
                if (document.path("metadata") instanceof ObjectNode metadata && !metadata.hasNonNull("namespace")) {
                    metadata.put("namespace", namespace);
                }
            }
            List<JsonNode> pods = ClusterFile.templates(documents, vendors.facts()).stream()
                    .filter(object -> ClusterFile.kind(object).equals("Pod"))
                    .map(ExplainCommand::asNew)
                    .toList();
            if (pods.isEmpty()) {
                throw new BadInput("holds no pod, nor a workload that makes one");
            }
            return pods;
        } catch (BadInput e) {
            throw e.in(piped ? "standard input" : file.toString());
        }
    }

    /** For the output of kubectl get, the question is whether another such pod would fit. */
    private static JsonNode asNew(JsonNode manifest) {
        ObjectNode pod = (ObjectNode) manifest.deepCopy();
        if (pod.remove("status") != null && pod.path("metadata").has("uid")) {
            pod.withObjectProperty("spec").remove("nodeName");
        }
        pod.withObjectProperty("metadata").remove(List.of("uid", "deletionTimestamp"));
        return pod;
    }
}
