package io.gpuberth.cli;

import io.gpuberth.device.Vendors;
import io.gpuberth.server.Logging;
import io.gpuberth.server.Server;
import io.gpuberth.server.Version;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "serve",
        description = "Answer kube-scheduler's filter, prioritize, bind and preempt calls.",
        footer = "%nEach flag is also a variable (--log-format is BERTH_LOG_FORMAT) and a key of the settings file.")
final class ServeCommand implements Callable<Integer> {
    private static final Logger LOG = LoggerFactory.getLogger(ServeCommand.class);

    @Mixin
    private final SettingFlags flags = new SettingFlags(Catalog.all());

    @Override
    public Integer call() throws InterruptedException {
        Settings settings = flags.load();
        Logging.configure(settings.get(Catalog.LOG_FORMAT).equals("json"), settings.get(Catalog.LOG_LEVEL));
        Vendors vendors = Wiring.vendors(settings);
        Server server = new Server(settings, vendors, Wiring.cluster(settings, vendors), settings.get(Catalog.LISTEN));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            server.close();
            LOG.info("Stopped");
            // SIGTERM is how it is meant to end, so that is no failure.
            Runtime.getRuntime().halt(server.replica().loop().hasFailed() ? 1 : 0);
        }));
        // A watch whose thread has died would leave the replica unready for good.
        Thread.setDefaultUncaughtExceptionHandler((thread, fault) -> server.replica()
                .loop()
                .execute(() -> {
                    throw new IllegalStateException("the thread " + thread.getName() + " died", fault);
                }));
        LOG.atInfo()
                .addKeyValue("version", Version.number())
                .addKeyValue("url", server.url())
                .log("Listening");
        while (server.replica().cache().watches().unready().isPresent()) {
            if (server.failsWithin(Duration.ofMillis(20))) {
                return 1;
            }
        }
        LOG.atInfo()
                .addKeyValue("nodes", server.replica().cache().nodes().size())
                .log("Ready");
        // A fresh replica reaches the same answers, so ending is the repair.
        return server.failsWithin(ChronoUnit.FOREVER.getDuration()) ? 1 : 0;
    }
}
