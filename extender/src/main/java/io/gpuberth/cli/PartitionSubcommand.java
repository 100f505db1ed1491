package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.amd.partition.AmdNodeClient;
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
    private final SettingFlags flags =
            new SettingFlags(List.of(Catalog.CONFIG, Catalog.KUBECONFIG, Catalog.CONTEXT, Catalog.AMD_PROFILES));

    /** Returns the exit code. */
    abstract int run(AmdNodeClient nodeClient);

    @Override
    public Integer call() {
        Settings settings = flags.load();
        try (AmdNodeClient nodeClient = new AmdNodeClient(Wiring.client(settings), Wiring.amd(settings))) {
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
