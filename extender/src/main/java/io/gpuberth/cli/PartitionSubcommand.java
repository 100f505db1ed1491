package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.device.amd.partition.AmdNodeClient;
import io.gpuberth.kube.live.KubeClient;
import io.gpuberth.report.Installation;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** What every {@code partition} command shares: the flags that find a cluster and its profiles, and the client. */
abstract class PartitionSubcommand implements Callable<Integer> {
    @Spec
    private @Nullable CommandSpec spec;

    @Mixin
    private final SettingFlags flags = new SettingFlags(List.of(
            Catalog.CONFIG,
            Catalog.KUBECONFIG,
            Catalog.CONTEXT,
            Catalog.NODE_SELECTOR,
            Catalog.DISABLED_VENDORS,
            Catalog.AMD_PROFILES));

    /** Returns the exit code. */
    abstract int run(AmdNodeClient nodeClient);

    @Override
    public Integer call() {
        Settings settings = flags.load();

        try (KubeClient api = Wiring.client(settings)) {
            Installation installation = Installation.find(api);
            if (!installation.unreadable().isEmpty()
                    && settings.find(Catalog.NODE_SELECTOR).isEmpty()) {
                err().println("Warning: Berth's own settings are unknown (" + installation.unreadable()
                        + "). If they confine it to some nodes, give --node-selector.");
            }
            AmdVendor amd = Wiring.amd(flags.load(
                    PartitionScope.installed(installation, Catalog.AMD_PROFILES.name(), Catalog.AMD_MODELS)));
            AmdNodeClient nodeClient = new AmdNodeClient(api, amd, PartitionScope.nodeSelector(settings, installation));
            nodeClient.readProfiles();
            return run(nodeClient);
        }
    }

    PrintWriter out() {
        return requireNonNull(spec).commandLine().getOut();
    }

    PrintWriter err() {
        return requireNonNull(spec).commandLine().getErr();
    }
}
