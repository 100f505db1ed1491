package io.gpuberth.device.amd.partition;

import static io.gpuberth.device.amd.AmdKeys.GPU;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.RunRecord;
import io.gpuberth.device.amd.partition.AmdHardware.Box;
import io.gpuberth.device.amd.partition.AmdHardware.Dcm;
import io.gpuberth.model.amd.Run;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Two replicas that repartition on demand, one of them behind a real scheduler. */
abstract class OnDemandScenarios {
    private static final Duration COOL_DOWN = Duration.ofSeconds(5);
    /** Time for each replica to choose several times. */
    private static final Duration A_WHILE = Duration.ofSeconds(4);

    private final AmdLab lab;
    private final List<BerthProcess> replicas = new ArrayList<>();
    private ChildProcess scheduler;

    OnDemandScenarios(AmdLab lab) {
        this.lab = lab;
    }

    @BeforeAll
    void serve() {
        for (int i = 0; i < 2; i++) {
            replicas.add(BerthProcess.launch(
                    lab.plane.kubeconfig(),
                    "--repartition-on-demand",
                    "--repartition-after=1s",
                    "--node-selector=!outside",
                    "--repartition-cool-down=" + COOL_DOWN.toSeconds() + "s"));
        }
        String configuration = BerthProcess.schedulerConfig(replicas.get(0).url());
        replicas.forEach(BerthProcess::awaitReady);
        scheduler = lab.plane.startScheduler(configuration);
    }

    @AfterAll
    void stopServing() {
        replicas.forEach(BerthProcess::close);
        if (scheduler != null) {
            scheduler.close();
        }
    }

    @Test
    void anIdleNodeIsSplitForASmallPodAndJoinedForALargeOne() {
        double before = ended("done");
        Box box = node("flex", "cpx, spx");
        submit(pod("small", GPU, 1).annotate(AmdKeys.PARTITION, "cpx"));
        lab.awaitRunning(AmdLab.PODS + "/small");
        assertThat(lab.summary("flex")).isEqualTo("cpx success 64 [] done");

        submit(pod("large", GPU, 1).annotate("gpuberth.io/min-device-memory", "100Gi"));
        await("the GPU pod keeps the node as it is")
                .during(COOL_DOWN.plusSeconds(2))
                .atMost(AmdLab.PATIENCE)
                .until(() -> lab.step("flex").equals("done") && box.partitionings.get() == 1);
        lab.api.delete(AmdLab.PODS + "/small", "{}");
        lab.awaitRunning(AmdLab.PODS + "/large");

        assertThat(lab.summary("flex")).isEqualTo("spx success 8 [] done");
        assertThat(lab.events("flex"))
                .containsExactly(
                        "Repartitioning to cpx, by demand, for pod default/small",
                        "Repartitioned done: cpx, advertising 64 gpu",
                        "Repartitioning to spx, by demand, for pod default/large",
                        "Repartitioned done: spx, advertising 8 gpu");
        assertThat(ended("done") - before).isEqualTo(2);
    }

    @Test
    void theCapHoldsAcrossReplicasAndTheirDeaths() {
        List<String> names = List.of("cap-1", "cap-2", "cap-3");
        List<Box> boxes = names.stream().map(name -> node(name, "cpx")).toList();
        boxes.forEach(box -> box.dcm = Dcm.SILENT);
        // As if a replica had claimed each of two nodes at the same moment.
        names.subList(1, 3).forEach(this::claim);
        names.forEach(name -> submit(
                pod("for-" + name, GPU, 1).annotate(AmdKeys.PARTITION, "cpx").onlyOn(name)));
        AmdLab.until(
                "one is under way",
                () -> names.stream().anyMatch(name -> lab.step(name).equals("partitioning")));
        replicas.forEach(BerthProcess::restart);
        replicas.forEach(BerthProcess::awaitReady);
        assertThat(replicas.get(1).metric("berth_amd_nodes", "state=\"repartitioning\""))
                .isPositive();
        boxes.forEach(box -> box.dcm = Dcm.WORKS);

        names.forEach(name -> lab.awaitRunning(AmdLab.PODS + "/for-" + name));
        assertThat(lab.hardware.mostOutOfService()).isEqualTo(1);
        assertThat(boxes).allMatch(box -> box.partitionings.get() == 1);
    }

    @Test
    void aFailedNodeKeepsItsPlaceAndOthersAreLeftAlone() {
        node("a-broken", "cpx").dcm = Dcm.LACKS_THE_PROFILE;
        node("b-next", "cpx");
        submit(pod("small", GPU, 1).annotate(AmdKeys.PARTITION, "cpx"));
        lab.awaitStep("a-broken", "failed");

        await().during(A_WHILE)
                .atMost(AmdLab.PATIENCE)
                .until(() -> lab.step("b-next").isEmpty());
        assertThat(lab.events("a-broken")).last().asString().contains("RepartitionFailed", "NonExistentProfile");
        assertThat(replicas.get(0).metric("berth_repartitions_in_flight")).isEqualTo(1);
    }

    @Test
    void onlyLabelledNodesAllowedProfilesAndPodsThatNameASizeCount() {
        lab.node(AmdFixtures.mi300x("unlabelled", "spx").annotate(AmdKeys.ALLOWED_PROFILES, "cpx"), new Box());
        node("limited", "dpx, spx, typo");
        submit(pod("small", GPU, 1).annotate(AmdKeys.PARTITION, "cpx"));
        submit(pod("many", GPU, 16));
        submit(pod("elsewhere", GPU, 1).annotate(AmdKeys.PARTITION, "dpx").onlyOn("unlabelled"));
        AmdLab.until(
                "the scheduler has given up",
                () -> lab.api.list(AmdLab.PODS).stream()
                        .allMatch(pod -> pod.toString().contains("Unschedulable")));

        await().during(A_WHILE)
                .atMost(AmdLab.PATIENCE)
                .until(() -> (lab.step("unlabelled") + lab.step("limited")).isEmpty());
        assertThat(replicas.get(0).process().log()).contains("the allowed profile \"typo\" is not used");
    }

    @Test
    void nodesWithoutDcmOrOutsideTheSelectorArePassedOver() {
        Box withoutDcm = new Box();
        withoutDcm.dcmTag = "";
        lab.node(optedIn("a-no-dcm", "cpx"), withoutDcm);
        lab.node(optedIn("a-outside", "cpx").label("outside", "true"), new Box());
        lab.node(optedIn("a-outside-claimed", "cpx").label("outside", "true"), new Box());
        claim("a-outside-claimed");
        node("b-able", "cpx");
        submit(pod("small", GPU, 1).annotate(AmdKeys.PARTITION, "cpx"));

        lab.awaitRunning(AmdLab.PODS + "/small");
        assertThat(lab.summary("b-able")).isEqualTo("cpx success 64 [] done");
        assertThat(lab.summary("a-no-dcm")).isEqualTo("spx success 8 []");
        assertThat(lab.summary("a-outside")).isEqualTo("spx success 8 []");
        assertThat(lab.summary("a-outside-claimed")).isEqualTo("spx success 8 [] claimed");
        assertThat(replicas).anyMatch(replica -> replica.process().log().contains("no pod of DCM"));
    }

    @Test
    void aGpuPodThatSlipsInEndsTheRunAndStays() {
        lab.node("raced");
        lab.running(pod("first", GPU, 1).build(), "raced");
        claim("raced");

        lab.awaitStep("raced", "abandoned");
        assertThat(lab.summary("raced")).isEqualTo("spx success 8 [] abandoned");
        assertThat(lab.api.get(AmdLab.PODS + "/first").at("/metadata").has("deletionTimestamp"))
                .isFalse();
    }

    private Box node(String name, String allowed) {
        return lab.node(optedIn(name, allowed), new Box());
    }

    private static NodeFixture optedIn(String name, String allowed) {
        return AmdFixtures.mi300x(name, "spx")
                .label(AmdKeys.ON_DEMAND, "true")
                .annotate(AmdKeys.ALLOWED_PROFILES, allowed);
    }

    private void claim(String node) {
        String record = RunRecord.write(
                new Run(node, Run.Origin.DEMAND, "cpx", 8, false, Run.Step.CLAIMED, Instant.now(), Run.Marks.NONE, ""));
        lab.api.patch(
                "/api/v1/nodes/" + node,
                Map.of(
                        "metadata",
                        Map.of(
                                "annotations",
                                Map.of(AmdKeys.RUN, record),
                                "labels",
                                Map.of(AmdKeys.REPARTITIONING, "demand"))));
    }

    private void submit(PodFixture pod) {
        lab.api.post(AmdLab.PODS, pod.build());
    }

    private double ended(String result) {
        return replicas.stream()
                .mapToDouble(each -> each.metric("berth_repartitions_total", result))
                .sum();
    }
}
