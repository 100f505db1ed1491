package io.gpuberth.it;

import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The files in scheduler-config/, with only Berth's address changed, under a real kube-scheduler. */
class SchedulerConfigIT {
    @RegisterExtension
    final Lab lab = Lab.withoutScheduler();

    static List<Path> files() throws IOException {
        try (Stream<Path> all = Files.list(Path.of("..", "scheduler-config"))) {
            return all.filter(file -> file.toString().endsWith(".yaml"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("files")
    void placesAPodOfEachVendor(Path file) {
        JsonNode config = YAMLMapper.shared().readTree(file);
        config.withObject("/extenders/0").put("urlPrefix", lab.berth().url());
        lab.own(lab.plane().startScheduler(config.toString()));
        String scheduler = config.at("/profiles/0/schedulerName").asString("default-scheduler");
        lab.add(NodeFixture.biren("b", 1), NodeFixture.gpushare("g", 1, 16), NodeFixture.nvidia("v", 1, 16000));

        assertThat(Stream.of(
                        pod("biren", Keys.BIREN, 1),
                        pod("gpushare", Keys.GPU_MEM, 4),
                        pod("nvidia", Keys.NVIDIA, 1).limit(Keys.NVIDIA_MEMORY, 4000)))
                .flatMap(pod -> lab.run(pod.spec("schedulerName", scheduler)))
                .containsExactly("card_0", "0", "GPU-v-0");
    }
}
