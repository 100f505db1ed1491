package io.gpuberth.cli;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryReader;
import io.gpuberth.kube.live.KubeReader;
import io.gpuberth.report.ClusterSnapshot;
import io.gpuberth.report.doctor.Installation;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The flags that inspect, explain and doctor share, and the cluster that they lead to. Use it as a mixin. */
final class Reading {
    /** The command worked, and its answer is no. */
    static final int EXIT_NO = 3;

    enum Format {
        TEXT,
        JSON
    }

    /** An open cluster, with the settings that its Berth runs with. */
    record Session(ClusterReader reader, Installation installed, Settings settings, Vendors vendors, PrintWriter err)
            implements AutoCloseable {
        ClusterSnapshot snapshot(Consumer<JsonNode> eachPod) {
            ClusterSnapshot snapshot = ClusterSnapshot.take(
                    reader, vendors, Wiring.tuning(settings).policies(), eachPod);
            if (!snapshot.refused().isEmpty()) {
                err.println("Warning: your credentials lack the right to "
                        + snapshot.refused().stream()
                                .map(source ->
                                        ClusterReader.Right.of("list", source).toString())
                                .collect(Collectors.joining(", "))
                        + ", so the answer takes no account of those.");
            }
            if (!installed.gap().isEmpty() && settings.find(Catalog.CONFIG).isEmpty()) {
                err.println("Warning: Berth's own settings are unknown (" + installed.gap()
                        + "). If they declare vendors, give --config FILE.");
            }
            return snapshot;
        }

        @Override
        public void close() {
            reader.close();
        }
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "Default: text.")
    private Format format = Format.TEXT;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "The namespace of the pods to look at.")
    private String namespace = "";

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "Look at the pods of every namespace.")
    private boolean allNamespaces;

    @Mixin
    private final SettingFlags flags =
            new SettingFlags(List.of(Catalog.KUBECONFIG, Catalog.CONTEXT, Catalog.CLUSTER_FILE, Catalog.CONFIG));

    boolean json() {
        return format == Format.JSON;
    }

    /** Empty for all. As with kubectl, -A outranks -n. */
    String namespaceOr(String fallback) {
        if (!namespace.isEmpty() && !ObjectRef.isName(namespace)) {
            throw new BadInput("--namespace: " + Text.quote(namespace) + " is not a namespace's name");
        }
        return allNamespaces ? "" : namespace.isEmpty() ? fallback : namespace;
    }

    /** Without a settings file, vendors declared in the cluster's own apply. */
    Session open(PrintWriter err) {
        Settings local = flags.load();
        ClusterReader reader = reader(local);
        try {
            Installation installed = Installation.find(reader);
            try {
                Settings settings = flags.load(installed.settings());
                return new Session(reader, installed, settings, Wiring.vendors(settings), err);
            } catch (BadInput e) {
                Vendors vendors = Wiring.vendors(local);
                err.println(
                        "Warning: ignoring " + e.in(installed.settingsOrigin()).getMessage());
                return new Session(reader, installed, local, vendors, err);
            }
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    static ClusterReader reader(Settings settings) {
        return settings.find(Catalog.CLUSTER_FILE)
                .<ClusterReader>map(file -> new MemoryReader(
                        ClusterFile.read(file, Wiring.vendors(settings).facts())))
                .orElseGet(() -> new KubeReader(Wiring.credentials(settings)));
    }

    static NodeView node(ClusterCache cache, String argument) {
        String name = argument.replaceFirst("^(node|nodes|no)/", "");
        NodeView node = cache.view(name);
        if (node == null) {
            throw new ApiException(
                    404,
                    Text.withHint(
                            ObjectRef.node(name) + " was not found",
                            name,
                            cache.views().stream().map(NodeView::name).toList()));
        }
        return node;
    }
}
