package io.gpuberth.benchmark;

import io.gpuberth.testkit.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalDouble;
import tools.jackson.databind.JsonNode;

/**
 * An extender during one run.
 *
 * @param schedulerConfig a KubeSchedulerConfiguration whose first extender is this one
 * @param process empty unless the benchmark has started one
 */
record RunningExtender(JsonNode schedulerConfig, Optional<ChildProcess> process, Runnable stop)
        implements AutoCloseable {
    /** Where the scheduler sends this verb, such as "filter"; empty if the extender lacks it. */
    Optional<String> url(String verb) {
        JsonNode entry = schedulerConfig.at("/extenders/0");
        return entry.path(verb + "Verb")
                .stringValueOpt()
                .filter(path -> !path.isEmpty())
                .map(path -> entry.path("urlPrefix").asString().replaceAll("/+$", "") + "/" + path);
    }

    void requireAlive() {
        process.ifPresent(ChildProcess::requireAlive);
    }

    /** The largest that the process's resident set has been. Only Linux tells. */
    OptionalDouble peakResidentMib() throws IOException {
        Optional<Path> status = process.map(child -> Path.of("/proc", String.valueOf(child.pid()), "status"))
                .filter(Files::exists);
        return status.isEmpty()
                ? OptionalDouble.empty()
                : Files.readAllLines(status.get()).stream()
                        .filter(line -> line.startsWith("VmHWM:"))
                        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
                        .findFirst();
    }

    @Override
    public void close() {
        stop.run();
    }
}
