package io.gpuberth.benchmark;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ControlPlane;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Starts each kind of extender for one run. */
final class Extenders {
    /** What a JVM chooses in the chart's container of 1 GiB. */
    private static final List<String> CHART_JVM =
            List.of("-XX:MaxRAM=1g", "-XX:MaxRAMPercentage=70", "-XX:+UseSerialGC");

    private static final JsonNode BERTH_CONFIG =
            YAMLMapper.shared().readTree(BerthProcess.schedulerConfig("http://127.0.0.1:8765"));
    private static final Path PEER_KUBECONFIG =
            Path.of("target", "benchmark-kubeconfig").toAbsolutePath();

    private Extenders() {}

    static RunningExtender start(ExtenderKind extenderKind, ControlPlane plane, BenchmarkOptions options)
            throws IOException {
        return switch (extenderKind) {
            case FLOOR -> floor(plane);
            case BERTH -> berth(plane);
            case PEER -> peer(plane, options);
        };
    }

    private static RunningExtender floor(ControlPlane plane) {
        var floor = new FloorExtender(plane.api());
        return new RunningExtender(pointedAt(floor.url(), BERTH_CONFIG), Optional.empty(), floor::close);
    }

    private static RunningExtender berth(ControlPlane plane) {
        BerthProcess berth = BerthProcess.launchWithJvm(CHART_JVM, plane.kubeconfig());
        return new RunningExtender(pointedAt(berth.url(), BERTH_CONFIG), Optional.of(berth.process()), berth::close);
    }

    private static RunningExtender peer(ControlPlane plane, BenchmarkOptions options) throws IOException {
        String url = options.peer.orElseThrow().toString();
        JsonNode config = pointedAt(
                url, options.peerConfig.map(YAMLMapper.shared()::readTree).orElse(BERTH_CONFIG));
        Files.copy(plane.kubeconfig(), PEER_KUBECONFIG, StandardCopyOption.REPLACE_EXISTING);
        // With exec, the process whose memory is read is the peer and not a shell.
        Optional<ChildProcess> process = options.peerCommand.map(command -> ChildProcess.start(
                List.of("env", "KUBECONFIG=" + PEER_KUBECONFIG, "sh", "-c", "exec " + command),
                plane.write("peer.log", "")));
        if (process.isEmpty()) {
            System.err.println("Waiting for the peer at " + url + ". Its kubeconfig is " + PEER_KUBECONFIG);
        }
        return new RunningExtender(config, process, () -> process.ifPresent(ChildProcess::close));
    }

    private static JsonNode pointedAt(String url, JsonNode schedulerConfig) {
        JsonNode copy = schedulerConfig.deepCopy();
        copy.withObject("/extenders/0").put("urlPrefix", url);
        return copy;
    }
}
