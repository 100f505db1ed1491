package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Installation;
import io.gpuberth.report.ItemList;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.io.PrintWriter;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags that inspect, explain, doctor and defrag share, and the cluster that they lead to. Use it as a mixin. */
final class ReportFlags {
    /** The command worked, and its answer is no. */
    static final int EXIT_NO = 3;

    enum ReportFormat {
        TEXT,
        JSON
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "Default: text.")
    private ReportFormat format = ReportFormat.TEXT;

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
    private final SettingFlags settingFlags =
            new SettingFlags(List.of(Catalog.KUBECONFIG, Catalog.CONTEXT, Catalog.CLUSTER_FILE, Catalog.CONFIG));

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec command;

    /** Prints the items as JSON, or as text. If there is no text, standard error gets {@code ifNone}. */
    <T> void print(List<T> items, String ifNone, BiConsumer<List<T>, Terminal> asText) {
        print(ItemList.of(items), items, ifNone, asText);
    }

    /** The same for a list whose JSON has more fields. */
    <T> void print(Object json, List<T> items, String ifNone, BiConsumer<List<T>, Terminal> asText) {
        CommandLine commandLine = requireNonNull(command).commandLine();
        if (format == ReportFormat.JSON) {
            new Terminal(commandLine).json(json);
        } else if (items.isEmpty()) {
            commandLine.getErr().println(ifNone);
        } else {
            asText.accept(items, new Terminal(commandLine));
        }
    }

    <T> void print(T report, BiConsumer<T, Terminal> asText) {
        Terminal terminal = new Terminal(requireNonNull(command).commandLine());
        if (format == ReportFormat.JSON) {
            terminal.json(report);
        } else {
            asText.accept(report, terminal);
        }
    }

    boolean isText() {
        return format == ReportFormat.TEXT;
    }

    /** For questions and progress, which must stay out of JSON. */
    PrintWriter dialogue() {
        CommandLine commandLine = requireNonNull(command).commandLine();
        return format == ReportFormat.JSON ? commandLine.getErr() : commandLine.getOut();
    }

    /** Empty for all. As with kubectl, -A outranks -n. */
    String namespaceOr(String fallback) {
        if (!namespace.isEmpty() && !ObjectRef.isName(namespace)) {
            throw new BadInput("--namespace: " + Text.quote(namespace) + " is not a namespace's name");
        }
        return allNamespaces ? "" : namespace.isEmpty() ? fallback : namespace;
    }

    /** Without a settings file, the settings in the cluster's ConfigMap apply, with the vendors that they declare. */
    ClusterSession open() {
        Settings local = settingFlags.load();
        ClusterReader reader = reader(local);
        try {
            Installation installation = Installation.find(reader);
            try {
                return session(reader, installation, settingFlags.load(installation.settings()));
            } catch (BadInput e) {
                ClusterSession session = session(reader, installation.withFault(e.getMessage()), local);
                warn("ignoring " + e.in(installation.settingsOrigin()).getMessage());
                return session;
            }
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    private ClusterSession session(ClusterReader reader, Installation installation, Settings settings) {
        return new ClusterSession(
                reader,
                installation,
                settings,
                Wiring.vendors(settings),
                Wiring.replicaOptions(settings).policies(),
                this::warn);
    }

    private void warn(String warning) {
        requireNonNull(command).commandLine().getErr().println("Warning: " + warning);
    }

    static ClusterReader reader(Settings settings) {
        return settings.find(Catalog.CLUSTER_FILE)
                .<ClusterReader>map(file -> MemoryCluster.of(
                        ClusterFile.read(file, Wiring.vendors(settings).facts())))
                .orElseGet(() -> Wiring.client(settings));
    }
}
