package io.gpuberth.device.amd.partition;

import static io.gpuberth.device.amd.AmdKeys.GPU;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.partition.AmdHardware.Box;
import io.gpuberth.device.amd.partition.AmdHardware.Dcm;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.Manifests;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code apply} and {@code revert}. Every node starts with a success label from an earlier run. */
abstract class RepartitionScenarios {
    private final AmdLab lab;

    RepartitionScenarios(AmdLab lab) {
        this.lab = lab;
    }

    @Test
    void fromEightToSixtyFourAndBack() {
        lab.node("trip");
        lab.running(pod("trainer", GPU, 2).build(), "trip");
        lab.running(
                pod("tolerant")
                        .spec("tolerations", List.of(Map.of("operator", "Exists")))
                        .build(),
                "trip");

        assertThat(lab.partition(0, "apply", "trip", "--profile", "cpx", "--yes"))
                .containsSubsequence(
                        "evicted default/trainer", "[2/4]", "[3/4]", "[4/4]", "done: cpx, advertising 64 gpu");
        assertThat(lab.summary("trip")).isEqualTo("cpx success 64 [] done");
        assertThat(lab.api.list(AmdLab.PODS)).map(Manifests::name).containsExactly("tolerant");
        assertThat(lab.partition(0, "apply", "trip", "--profile", "cpx")).contains("nothing to do");

        lab.partition(0, "revert", "trip", "--yes", "--remove-label");
        assertThat(lab.summary("trip")).isEqualTo("- - 8 [] done");
        assertThat(lab.partition(0, "revert", "trip")).contains("nothing to do");
        assertThat(lab.events("trip")).hasSize(4).startsWith("Repartitioning to cpx, by command");
    }

    @Test
    void bySelectorAFewAtATimeUnderMixedNaming() {
        for (String name : List.of("few-1", "few-2", "few-3")) {
            Box box = new Box();
            box.mixedNaming = true;
            lab.node(AmdFixtures.mi300x(name).label("rack", "a"), box);
        }
        lab.node("other-rack");

        lab.partition(0, "apply", "-l", "rack=a", "--parallel", "2", "--profile", "cpx", "--yes");

        assertThat(lab.hardware.mostOutOfService()).isEqualTo(2);
        assertThat(lab.partition(0, "list").lines())
                .filteredOn(line -> line.matches("few-\\d +8 x MI300X +cpx +ready +64 cpx_nps4 +64 cpx_nps4 +24Gi"))
                .hasSize(3);
        assertThat(lab.summary("other-rack")).isEqualTo("spx success 8 []");
    }

    @Test
    void theLastRunsSuccessIsNotTakenForThisOnes() {
        Box box = lab.node("stale");
        box.dcm = Dcm.SILENT;
        lab.hardware.event("stale", "SuccessfullyPartitioned", "cpx", "from last week", "");
        lab.node("unstarted");

        assertThat(lab.partition(1, "apply", "stale", "unstarted", "--profile", "cpx", "--yes", "--timeout", "5s"))
                .contains("timed out waiting for DCM to answer", "not started: unstarted");
        assertThat(lab.summary("stale")).isEqualTo("cpx - 0 [amd-dcm] failed");

        box.dcm = Dcm.WORKS;
        lab.partition(0, "revert", "stale", "--yes");
        assertThat(lab.summary("stale")).isEqualTo("spx success 8 [] done");
    }

    @Test
    void aFailureTurnsToSuccessAndItsLabelUpdateIsLost() {
        Box box = lab.node("busy");
        box.dcm = Dcm.BUSY;
        ChildProcess run = start("apply", "busy", "--profile", "cpx", "--yes");
        AmdLab.until("DCM's reason is shown", () -> run.log().contains("Device busy."));
        assertThat(lab.summary("busy")).startsWith("cpx failure").endsWith("[amd-dcm] partitioning");

        box.dcm = Dcm.LOSES_ITS_LABEL_UPDATE;
        AmdLab.until("the command ends", () -> !run.isAlive());
        assertThat(lab.summary("busy")).as(run.log()).isEqualTo("cpx success 64 [] done");
    }

    @Test
    void anUnknownProfileIsRefusedByBerthOrByDcm() {
        Box box = lab.node("unknown");
        assertThat(lab.partition(2, "apply", "unknown", "--profile", "CPX", "--yes"))
                .contains("Did you mean cpx?");
        assertThat(lab.summary("unknown")).isEqualTo("spx success 8 []");

        box.dcm = Dcm.LACKS_THE_PROFILE;
        assertThat(lab.partition(1, "apply", "unknown", "--profile", "cpx", "--yes"))
                .contains("NonExistentProfile (Profile does not exist in the configmap)", "closed and tainted");
        assertThat(lab.partition(0, "list")).containsPattern("unknown +8 x MI300X +cpx +failed");

        // The label has that value already, which alone would not wake DCM.
        box.dcm = Dcm.WORKS;
        lab.partition(0, "apply", "unknown", "--profile", "cpx", "--yes");
        assertThat(lab.summary("unknown")).isEqualTo("cpx success 64 [] done");
    }

    @Test
    void aPluginThatKeepsTheOldCountKeepsTheNodeClosed() {
        Box box = lab.node("old-count");
        box.pluginKeepsOldCount = true;
        assertThat(lab.partition(1, "apply", "old-count", "--profile", "cpx", "--yes", "--timeout", "5s"))
                .contains("to advertise 64 gpu; it advertises 8 gpu");
        assertThat(lab.partition(0, "list")).containsPattern("cpx +mismatch +64 gpu +8 gpu");

        box.pluginKeepsOldCount = false;
        lab.api.delete("/api/v1/namespaces/kube-amd-gpu/pods/" + AmdHardware.pluginPod("old-count"), "{}");
        AmdLab.until("the node opens", () -> lab.partition("list").text().contains(" ready "));
    }

    @Test
    void aDisruptionBudgetBlocksAndTheNodeOpensAgain() {
        lab.node("guarded");
        lab.running(pod("server", GPU, 1).label("app", "server").build(), "guarded");
        String budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
        lab.api.post(budgets, """
                {"metadata": {"name": "keep"}, "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "server"}}}}""");
        AmdLab.until(
                "the budget is counted",
                () -> lab.api
                                .get(budgets + "/keep")
                                .at("/status/currentHealthy")
                                .asInt(0)
                        == 1);

        assertThat(lab.partition(1, "apply", "guarded", "--profile", "cpx", "--yes", "--timeout", "1s"))
                .contains(
                        "default/keep allows 0 of the 1", "a disruption budget refuses the eviction of default/server");
        assertThat(lab.summary("guarded")).isEqualTo("spx success 8 [] abandoned");
        assertThat(lab.api.get(AmdLab.PODS + "/server").at("/metadata").has("deletionTimestamp"))
                .isFalse();

        lab.api.patch(budgets + "/keep", "{\"spec\": {\"minAvailable\": 0}}");
        lab.partition(0, "apply", "guarded", "--profile", "cpx", "--yes");
        lab.api.delete(budgets + "/keep", "{}");
    }

    @Test
    void killedAtEachStepAndRunAgain() {
        Box box = lab.node("killed");
        lab.running(pod("job", GPU, 1).build(), "killed");
        lab.running(AmdLab.daemon(pod("agent", GPU, 1)), "killed");
        box.lingering.addAll(List.of("job", "agent"));
        box.dcm = Dcm.SILENT;
        box.pluginStaysAway = true;
        String[] apply = {"apply", "killed", "--profile", "cpx", "--yes"};

        killAt("draining", apply);
        assertThat(lab.summary("killed")).isEqualTo("spx success 8 [gpuberth.io/repartitioning] draining");
        box.lingering.remove("job");
        killAt("tainted", apply);
        box.lingering.clear();
        killAt("partitioning", apply);
        box.dcm = Dcm.WORKS;
        killAt("verifying", apply);
        box.pluginStaysAway = false;

        assertThat(lab.partition(0, apply)).contains("resume the run to cpx");
        assertThat(lab.summary("killed")).isEqualTo("cpx success 64 [] done");
        assertThat(box.partitionings).hasValue(1);
    }

    @Test
    void twoRunsJoinOrRefuseButDoNotCollide() {
        Box box = lab.node("shared");
        box.dcm = Dcm.SILENT;
        var same = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> lab.partition("apply", "shared", "--profile", "cpx", "--yes"),
                        task -> new Thread(task).start()))
                .limit(2)
                .toList();
        lab.awaitStep("shared", "partitioning");
        assertThat(lab.partition(2, "apply", "shared", "--profile", "dpx", "--yes"))
                .contains("another run, to cpx");

        box.dcm = Dcm.WORKS;
        assertThat(same)
                .allSatisfy(run ->
                        assertThat(run.join().status()).as(run.join().text()).isZero());
        assertThat(box.partitionings).hasValue(1);
    }

    @Test
    void aRunThatIsTakenOverStops() {
        Box box = lab.node("taken");
        box.dcm = Dcm.SILENT;
        var first =
                CompletableFuture.supplyAsync(() -> lab.partition(1, "apply", "taken", "--profile", "cpx", "--yes"));
        lab.awaitStep("taken", "partitioning");
        var second = CompletableFuture.supplyAsync(
                () -> lab.partition(0, "apply", "taken", "--profile", "dpx", "--yes", "--take-over"),
                task -> new Thread(task).start());

        assertThat(first.join()).contains("another run took over, to dpx");
        box.dcm = Dcm.WORKS;
        second.join();
        assertThat(lab.summary("taken")).isEqualTo("dpx success 16 [] done");
    }

    @Test
    void otherPeoplesTaintsAndCordonsStay() {
        Box box = lab.node("theirs");
        box.dcm = Dcm.SILENT;
        var run = CompletableFuture.supplyAsync(() -> lab.partition(0, "apply", "theirs", "--profile", "cpx", "--yes"));
        lab.awaitStep("theirs", "partitioning");
        lab.plane.kubectl("cordon", "theirs");
        lab.plane.kubectl("taint", "node", "theirs", "repair=soon:PreferNoSchedule");
        box.dcm = Dcm.WORKS;
        run.join();
        assertThat(lab.summary("theirs"))
                .startsWith("cpx success 64")
                .contains("repair")
                .doesNotContain("amd-dcm");
        assertThat(lab.read("theirs").at("/spec/unschedulable").asBoolean()).isTrue();

        lab.plane.kubectl("taint", "node", "theirs", "amd-dcm=up:NoExecute");
        assertThat(lab.partition(2, "revert", "theirs", "--yes")).contains("taint that Berth did not set");
        assertThat(lab.summary("theirs")).contains("amd-dcm");
    }

    private void killAt(String step, String[] arguments) {
        try (ChildProcess run = start(arguments)) {
            AmdLab.until(
                    "it waits at " + step,
                    () -> lab.step("killed").equals(step) && run.log().contains("waiting for"));
        }
    }

    private ChildProcess start(String... arguments) {
        return ChildProcess.start(BerthProcess.command(lab.command(arguments)), lab.plane.write("partition.log", ""));
    }
}
