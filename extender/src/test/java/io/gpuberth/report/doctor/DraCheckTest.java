package io.gpuberth.report.doctor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class DraCheckTest {
    private static final String CLASS =
            "{kind: DeviceClass, metadata: {name: gpus}, spec: {extendedResourceName: nvidia.com/gpu}}";
    private static final String SLICE =
            "{kind: ResourceSlice, metadata: {name: s}, spec: {nodeName: gpu, driver: gpu.nvidia.com, devices: [{name: d0}]}}";

    static Stream<Arguments> findings() {
        return Stream.of(
                arguments(
                        NodeFixture.plain("gpu"),
                        List.of(CLASS, SLICE),
                        "ok the DeviceClass gpus maps nvidia.com/gpu; DRA serves it on 1 node"),
                arguments(
                        NodeFixture.plain("gpu").resource(Keys.NVIDIA, 1),
                        List.of(CLASS, SLICE),
                        "problem a DRA driver and a device plugin both offer nvidia.com/gpu"),
                arguments(
                        NodeFixture.nvidia("gpu", 1, 16_000),
                        List.of(CLASS),
                        "problem the DeviceClass gpus maps nvidia.com/gpu, so the scheduler refuses shares"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource
    void findings(NodeFixture node, List<String> objects, String said, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("cluster.yaml"), String.join("\n---\n", objects) + "\n---\n" + node.build());

        assertThat(DoctorTest.findings(CommandRun.berth("doctor", "--cluster-file=" + file, "-o", "json"), "dra"))
                .singleElement()
                .asString()
                .startsWith(said);
    }
}
