package io.gpuberth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.admission.ManifestWarnings;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.kube.file.PodTemplate;
import io.gpuberth.model.Plugin;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.explain.Unjudged;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.server.Logging;
import io.gpuberth.server.Server;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

@Command(
        name = "demo",
        description = "Schedule pods on a cluster in memory, and show where each lands. Needs no Kubernetes.",
        footer = "%nWith --pods, it exits with 3 unless every pod of that file was placed.")
final class DemoCommand implements Callable<Integer> {
    @Option(
            names = "--nodes",
            paramLabel = "FILE",
            description =
                    "Nodes, and any pods already on them, as from kubectl get -o yaml or -o json. Default: an example.")
    private @Nullable Path nodesFile;

    @Option(
            names = "--pods",
            paramLabel = "FILE",
            description = "Pods, or workloads that make them, to schedule. Default: examples.")
    private @Nullable Path podsFile;

    @Option(names = "--ui", description = "Then serve the web page on this cluster, and open it.")
    private boolean ui;

    @Mixin
    private final SettingFlags flags =
            new SettingFlags(List.of(Catalog.CONFIG, Catalog.NODE_POLICY, Catalog.DEVICE_POLICY, Catalog.UI_LISTEN));

    @Spec
    private @Nullable CommandSpec spec;

    /** Whether a document that was skipped seems to make pods. */
    private boolean hidesPods;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Settings settings = flags.load();
        Logging.configure(false, "error");
        Vendors vendors = Wiring.vendors(settings);
        MemoryCluster cluster = new MemoryCluster(true);
        load(nodesFile, "cluster.yaml", "Node", vendors).forEach(cluster::put);
        Set<ObjectRef> unplaced = new HashSet<>();
        for (JsonNode object : load(podsFile, "pods.yaml", "Pod", vendors)) {
            cluster.put(object);
            if (ClusterFile.kind(object).equals("Pod")
                    && isPending(vendors.facts().pod(object))) {
                unplaced.add(ObjectRef.of("Pod", object));
            }
        }
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        try (Server server = new Server(settings.only(Catalog.SHARED), vendors, cluster, new Address("127.0.0.1", 0))) {
            ClusterCache cache = server.replica().cache();
            Wiring.awaitReady(cache, Duration.ofMinutes(5));
            DemoScheduler scheduler = new DemoScheduler(server.url(), cache);
            out.println("Pods");
            List<JsonNode> pending = cluster.list(WatchSource.PODS).stream()
                    .filter(pod -> isPending(vendors.facts().pod(pod)))
                    .toList();
            int width = pending.stream()
                    .mapToInt(pod -> ObjectRef.of("Pod", pod).key().length())
                    .max()
                    .orElse(0);
            for (JsonNode pod : pending) {
                ObjectRef ref = ObjectRef.of("Pod", pod);
                DemoScheduler.PodPlacement result = scheduler.schedule(pod);
                out.println(
                        "  " + ref.key() + " ".repeat(width - ref.key().length() + 2) + describe(ref, result, cache));
                result.refusals()
                        .forEach((reason, nodes) -> out.println("      "
                                + (nodes == 0 ? "" : Phrases.count(nodes, "node") + ": ") + Text.line(reason, 2_000)));
                if (!result.node().isEmpty()) {
                    PodFacts facts = vendors.facts().pod(pod);
                    List<String> unjudged = new ArrayList<>(Unjudged.of(facts, cache));
                    if (unplaced.remove(ref)) {
                        unjudged.addAll(Unjudged.atCreation(pod, facts, cache.quotas()));
                    }
                    unjudged.forEach(part -> out.println("      not judged: " + part));
                }
            }
            out.println(pending.isEmpty() ? "  none is waiting for a node\n\nDevices" : "\nDevices");
            NodeReports reports = new NodeReports(cache);
            Terminal terminal = new Terminal(requireNonNull(spec).commandLine());
            cache.views().forEach(node -> NodeReportText.printBriefly(reports.of(node, ""), terminal));
            printFaults(cache, out);
            out.flush();
            if (ui) {
                String url = server.servePage(settings.find(Catalog.UI_LISTEN).orElse(new Address("127.0.0.1", 0)));
                out.println("\nThe page is at " + url + " until you press Ctrl-C.");
                out.flush();
                browse(url);
                Thread.currentThread().join();
            }
        }
        return podsFile == null || (unplaced.isEmpty() && !hidesPods) ? 0 : ReportFlags.EXIT_NO;
    }

    /** Only for a person at a desktop: in a terminal, xdg-open would start a text browser. */
    @SuppressWarnings("SystemConsoleNull") // where it is never null, the browser opens for piped output too
    private static void browse(String url) {
        boolean mac = System.getProperty("os.name").startsWith("Mac");
        if (System.console() == null
                || !(mac || System.getenv("DISPLAY") != null || System.getenv("WAYLAND_DISPLAY") != null)) {
            return;
        }
        try {
            new ProcessBuilder(mac ? "open" : "xdg-open", url)
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException noOpener) {
            // The address has been printed.
        }
    }

    private List<JsonNode> load(@Nullable Path file, String example, String kind, Vendors vendors) throws IOException {
        if (file == null) {
            try (InputStream in = requireNonNull(DemoCommand.class.getResourceAsStream("/examples/" + example))) {
                return ClusterFile.objects(YamlFile.parse(new String(in.readAllBytes(), UTF_8)), vendors.facts());
            }
        }
        ManifestWarnings warnings = new ManifestWarnings(vendors);
        List<JsonNode> objects = ClusterFile.read(
                file,
                vendors.facts(),
                object -> warnings.naming(object).forEach(this::printWarning),
                this::tellOf,
                skipped -> {
                    hidesPods |= skipped.hidesPods();
                    warn(skipped.message());
                });
        if (objects.stream().noneMatch(object -> ClusterFile.kind(object).equals(kind))) {
            throw new BadInput(
                    file + ": holds no " + kind + (kind.equals("Pod") ? ", nor a workload that makes one" : ""));
        }
        return objects;
    }

    private void tellOf(PodTemplate template) {
        String name = template.ref().key();
        if (template.replicas() == 0) {
            warn("skipped " + name + ": it has no replicas");
        } else if (template.runsOnEveryNode()) {
            warn("the DaemonSet " + name + " is tried as one pod; berth explain -f tries it on every node");
        } else if (!template.caveat().isEmpty()) {
            warn("not judged for " + name + ": " + template.caveat());
        }
    }

    private void warn(String clause) {
        printWarning(clause + ".");
    }

    private void printWarning(String sentence) {
        requireNonNull(spec).commandLine().getErr().println("Warning: " + sentence);
    }

    private static boolean isPending(PodFacts pod) {
        return !pod.bound() && pod.phase() != PodFacts.PodPhase.FINISHED;
    }

    private static String describe(ObjectRef pod, DemoScheduler.PodPlacement result, ClusterCache cache) {
        NodeView node = cache.view(result.node());
        if (node == null) {
            return "Pending";
        }
        String devices = node.boundPods().stream()
                .filter(boundPod -> boundPod.pod().facts().ref().equals(pod))
                .flatMap(boundPod -> boundPod.allocation().grants().stream())
                .map(grant -> requireNonNull(node.idle().pool(grant.resource()))
                                .plugin()
                                .is(Plugin.Trait.STEERABLE)
                        ? grant.device()
                        : "chosen by the kubelet")
                .distinct()
                .collect(Collectors.joining(", "));
        return "-> " + node.name() + (devices.isEmpty() ? "" : ", device " + Text.line(devices, 4_000));
    }

    private static void printFaults(ClusterCache cache, PrintWriter out) {
        List<String> faults = new ArrayList<>();
        for (NodeView node : cache.views()) {
            node.faults().forEach(fault -> faults.add(node.facts().ref() + ": " + fault));
            node.boundPods().stream()
                    .filter(boundPod -> !boundPod.fault().isEmpty())
                    .forEach(boundPod -> faults.add(boundPod.pod().facts().ref() + ": " + boundPod.fault()));
        }
        if (!faults.isEmpty()) {
            out.println("\nFaults");
            faults.forEach(fault -> out.println("  " + fault));
        }
    }
}
