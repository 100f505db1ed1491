package io.gpuberth.scheduler.evaluate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.StillCluster;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShareTotalsConstraintTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            no total                  |      | 4000 | true
            the total of Berth's own  | 1T   | 4000 | true
            zeroed by a kubelet       | 0    | 1    | false
            zeroed, and not asked for | 0    |      | true
            just enough is left       | 7000 | 4000 | true
            one too few is left       | 6999 | 4000 | false
            """)
    void aPodFitsOnlyWhatItsKubeletWouldAdmit(String name, String total, Integer asked, boolean fits) {
        NodeFixture node = NodeFixture.nvidia("n", 2, 24_000);
        if (total != null) {
            node.resource(Keys.NVIDIA_MEMORY, total);
        }
        StillCluster cluster = new StillCluster()
                .node(node)
                .pod("a", onFirstCard("running"), "Running")
                .pod("a", onFirstCard("finished"), "Succeeded");
        PodFixture pod = PodFixture.pod("p", Keys.NVIDIA, 1);

        assertThat(cluster.refusal("a", asked == null ? pod : pod.limit(Keys.NVIDIA_MEMORY, asked), "n"))
                .matches(
                        fits ? "" : ".*advertises too little nvidia.com/gpumem, so its kubelet would reject the pod.*");
    }

    private static PodFixture onFirstCard(String name) {
        return PodFixture.pod(name, Keys.NVIDIA, 1)
                .limit(Keys.NVIDIA_MEMORY, 3000)
                .spec("nodeName", "n")
                .annotate("hami.io/vgpu-devices-allocated", "GPU-n-0,NVIDIA,3000,0:;");
    }
}
