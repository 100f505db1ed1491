package io.gpuberth.deploy;

import static io.gpuberth.testkit.PodFixture.pod;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChartRuntime;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.ExternalTool;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Kubelets;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import io.gpuberth.testkit.RestApi;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;

/** One release from install to uninstall, on a control plane of the version in $KUBE_VERSION. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ChartIT {
    private static final String PODS = "/api/v1/namespaces/default/pods";
    private static final String SECRETS = "/api/v1/namespaces/berth/secrets/";
    private static final String ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles/";
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private ControlPlane plane;
    private RestApi api;
    private Kubelets kubelets;
    private ChartRuntime runtime;

    @BeforeAll
    void install() {
        plane = ControlPlane.start();
        api = plane.api();
        plane.startControllerManager("deployment", "replicaset", "job", "garbagecollector");
        kubelets = new Kubelets(plane);
        api.post("/api/v1/nodes", NodeFixture.biren("biren", 2).build());
        api.post("/api/v1/nodes", NodeFixture.gpushare("alibaba", 2, 16).build());
        api.post("/api/v1/nodes", NodeFixture.nvidia("nvidia", 2, 24_000).build());
        api.post(
                "/api/v1/nodes",
                NodeFixture.gpushare("large", 8, 80).resource("pods", 1_000).build());
        namespace("berth", "pod-security.kubernetes.io/enforce", "restricted");
        namespace("free", "gpuberth.io/webhook", "ignore");
        namespace("kube-amd-gpu", "app", "amd");
        helm("install", "berth", Chart.PATH, "--set=image.repository=registry.example/berth");
    }

    @AfterAll
    void stop() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {runtime, kubelets, plane}) {
            if (part != null) {
                part.close();
            }
        }
    }

    @AfterEach
    void everyContainerGotItsDevice() {
        assertThat(kubelets.problems()).isEmpty();
    }

    @Test
    @Order(1)
    void anOutageBlocksOnlyDevicePods() {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThatThrownBy(() -> dryRun(pod("p", Keys.BIREN, 1)))
                        .hasMessageContaining("failed calling webhook"));

        for (PodFixture other : List.of(
                pod("plain"),
                pod("other-resource", "example.com/fpga", 1),
                pod("zero", Keys.NVIDIA, 0),
                pod("other-scheduler", Keys.BIREN, 1).spec("schedulerName", "volcano"),
                pod("opted-out", Keys.BIREN, 1).label("gpuberth.io/webhook", "ignore"))) {
            assertThat(scheduler(dryRun(other))).isNotEqualTo("berth");
        }
        until(() -> api.list("/api/v1/namespaces/berth/pods").size() == 2);
    }

    @Test
    @Order(2)
    void schedulesUnchangedManifests() {
        runtime = new ChartRuntime(plane, "berth");
        until(() -> runtime.settled().size() == 2);

        JsonNode biren = api.post(PODS, pod("biren", Keys.BIREN, 1).build());
        JsonNode share = api.post(PODS, pod("share", Keys.NVIDIA_MEMORY, 3_000).build());
        plane.kubectlWithInput("""
                apiVersion: batch/v1
                kind: Job
                metadata: {name: mnist, namespace: default}
                spec:
                  parallelism: 3
                  template:
                    spec:
                      restartPolicy: Never
                      containers: [{name: main, image: mnist, resources: {limits: {aliyun.com/gpu-mem: 4}}}]
                """, "apply", "-f", "-");

        until(() -> api.list(PODS).stream().filter(this::running).count() == 5);
        assertThat(api.list(PODS)).allSatisfy(pod -> {
            assertThat(scheduler(pod)).isEqualTo("berth");
            assertThat(Manifests.annotation(pod, Keys.RECORD)).contains(Manifests.uid(pod));
        });
        until(() -> api.list(PODS).stream()
                .allMatch(pod -> !Manifests.finalizers(pod).contains(Keys.FINALIZER)));
        assertThat(kubelets.given(biren).orElseThrow().get("main")).hasSize(1);
        assertThat(kubelets.given(share)
                        .orElseThrow()
                        .get("main")
                        .get(0)
                        .amount()
                        .memory())
                .isEqualTo(3_000);
    }

    @Test
    @Order(3)
    void doctorFindsTheReleaseSound() {
        String findings = BerthProcess.run("doctor", "--kubeconfig=" + plane.kubeconfig());

        assertThat(findings).contains("0 problems, 0 warnings, 0 skipped");
    }

    @Test
    @Order(3)
    void rejectsWhatCanNeverRun() {
        assertThatThrownBy(() -> dryRun(pod("p", Keys.NVIDIA_MEMORY, "16Gi"))).hasMessageContaining("write 16384");
        assertThatThrownBy(() -> dryRun(pod("p", "birentech.com/1-8-gpu", 1))).hasMessageContaining("use one of");
    }

    @Test
    @Order(3)
    void onlyTheSchedulersLeaseIsInTheQueueForLeaderElection() {
        JsonNode schema = api.get("/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas/berth-leader-election");
        String leases = "/apis/coordination.k8s.io/v1/namespaces/berth/leases";
        JsonNode lease = api.get(leases + "/berth");
        assertThat(lease.at("/spec/holderIdentity").asString()).isNotEmpty();
        try (var release = new FlowProbe(plane.kubeconfigOf("berth", "berth"))) {
            FlowProbe.Flow election = new FlowProbe.Flow(
                    Manifests.uid(schema),
                    Manifests.uid(api.get(
                            "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/leader-election")));

            assertThat(List.of(
                            release.send("GET", leases + "/berth", ""),
                            release.send("PUT", leases + "/berth?dryRun=All", lease.toString()),
                            release.send("POST", leases + "?dryRun=All", lease.toString())))
                    .containsOnly(election);
            assertThat(List.of(
                            release.send("GET", "/api/v1/pods", ""),
                            release.send("GET", "/api/v1/nodes/biren", ""),
                            release.send("PATCH", PODS + "/biren?dryRun=All", "{}"),
                            release.send("POST", PODS + "/biren/binding?dryRun=All", "{}"),
                            release.send("POST", "/api/v1/namespaces/berth/events?dryRun=All", "{}")))
                    .noneMatch(flow -> flow.schema().equals(election.schema())
                            || flow.level().equals(election.level()));
        }
    }

    @Test
    @Order(4)
    void thePolicyGuardsTheRecordAndNodeName() {
        for (String change : List.of(
                Keys.RECORD + "=mine",
                Keys.RECORD + "-",
                Keys.INTENT + "=biren,1,1",
                "gpuberth.io/room-plan={}",
                "gpuberth.io/group-plan={}")) {
            assertThatThrownBy(() -> plane.kubectl("-n", "default", "annotate", "--overwrite", "pod/biren", change))
                    .hasMessageContaining("only Berth writes");
        }
        assertThat(Manifests.annotation(api.annotate(PODS + "/biren", Map.of("note", "mine")), "note"))
                .isEqualTo("mine");

        PodFixture pinned = pod("pinned", Keys.BIREN, 1).spec("nodeName", "biren");
        assertThatThrownBy(() -> dryRun(pinned)).hasMessageContaining("kubernetes.io/hostname: biren");
        assertThatThrownBy(() -> dryRun(pinned.label("gpuberth.io/webhook", "ignore")))
                .hasMessageContainingAll("spec.nodeName", "label the namespace gpuberth.io/webhook=ignore");
        assertThat(Manifests.nodeName(api.post("/api/v1/namespaces/free/pods?dryRun=All", pinned.build())))
                .isEqualTo("biren");
        assertThat(Manifests.nodeName(dryRun(pod("plain").spec("nodeName", "biren"))))
                .isEqualTo("biren");
    }

    @Test
    @Order(5)
    void takesUpARenewedCertificate() {
        api.delete(SECRETS + "berth-tls", "{}");
        String authority = secret("berth-ca", "tls.crt");

        helm("upgrade", "berth", Chart.PATH, "--reuse-values");
        runtime.refreshVolumes();

        assertThat(secret("berth-tls", "ca.crt")).isEqualTo(authority);
        Set<String> pods = runtime.settled();
        assertThat(pods).hasSize(2);
        until(() -> pods.stream().allMatch(pod -> runtime.log(pod).contains("Loaded the renewed certificate")));
    }

    @Test
    @Order(6)
    void keepsBindingThroughARollingUpgrade() throws InterruptedException {
        Set<String> old = runtime.settled();
        String certificate = secret("berth-tls", "tls.crt");
        helm("upgrade", "berth", Chart.PATH, "--reuse-values", "--set=settings.node-policy=spread");

        // Each pod waits for the one before it, so the upgrade cannot end this loop unless all of them were served.
        List<Duration> waits = new ArrayList<>();
        Instant deadline = Instant.now().plus(PATIENCE);
        boolean upgraded = false;
        while (!upgraded) {
            assertThat(Instant.now()).isBefore(deadline);
            Set<String> now = runtime.settled();
            upgraded = now.size() == 2 && now.stream().noneMatch(old::contains);
            Instant began = Instant.now();
            JsonNode pod = api.post(
                    PODS, pod("during-" + waits.size(), Keys.GPU_MEM, 1).build());
            until(() -> running(pod));
            waits.add(Duration.between(began, Instant.now()));
            Thread.sleep(1_000);
        }

        System.out.println(waits.size() + " pods during the upgrade; the slowest took " + Collections.max(waits));
        assertThat(waits).hasSizeGreaterThan(2);
        assertThat(runtime.logs().lines())
                .as("missing rights, so far")
                .noneMatch(line -> line.contains("is forbidden"));
        assertThat(secret("berth-tls", "tls.crt")).isEqualTo(certificate);
    }

    @Test
    @Order(7)
    void servesAnExistingSchedulerWithClientCertificates() {
        Set<String> old = runtime.settled();
        helm("upgrade", "berth", Chart.PATH, "--reuse-values", "--set=mode=existing,replicas=1");
        until(() -> {
            Set<String> now = runtime.settled();
            return !now.isEmpty() && Collections.disjoint(now, old);
        });

        String yaml = api.get("/api/v1/namespaces/berth/configmaps/berth")
                .at("/data/scheduler.yaml")
                .asString()
                .replace(
                        "https://berth.berth.svc",
                        "https://"
                                + api.get("/api/v1/namespaces/berth/services/berth")
                                        .at("/spec/clusterIP")
                                        .asString());
        for (String file : List.of("ca.crt", "tls.crt", "tls.key")) {
            yaml = yaml.replace(
                    "/etc/berth/" + file,
                    plane.write(file, secret("berth-scheduler-tls", file)).toString());
        }
        plane.startScheduler(yaml);

        JsonNode pod = api.post(PODS, pod("existing", Keys.BIREN, 1).build());
        until(() -> running(pod));
        assertThat(scheduler(pod)).isEqualTo("default-scheduler");
        assertThat(Manifests.annotation(api.get(Manifests.podPath(pod)), Keys.RECORD))
                .contains("card_");
    }

    @Test
    @Order(8)
    void uninstallingReleasesWhatACrashLeftHeldAndLeavesOtherPodsAlone() {
        kubelets.stall("stalled");
        api.post("/api/v1/nodes", NodeFixture.gpushare("stalled", 2, 16).build());
        String held = Manifests.podPath(
                api.post(PODS, pod("held", Keys.GPU_MEM, 1).onlyOn("stalled").build()));
        until(() -> !Manifests.nodeName(api.get(held)).isEmpty());
        runtime.close();
        runtime = null;
        assertThat(Manifests.finalizers(api.delete(held, Map.of("gracePeriodSeconds", 0))))
                .containsExactly(Keys.FINALIZER);
        List<String> before = placements();

        var uninstall = CompletableFuture.runAsync(() -> helm("uninstall", "berth"));
        String ofTheJob = "/api/v1/namespaces/berth/pods?labelSelector=job-name=berth-release-pods";
        until(() -> uninstall.isDone() || !api.list(ofTheJob).isEmpty());
        JsonNode hook = api.list(ofTheJob).get(0);
        assertThat(api.find(ROLES + "berth")).isEmpty();
        assertThat(scheduler(hook)).isEqualTo("default-scheduler");
        assertThat(ChartRuntime.complete(plane, hook)).contains("pod default/held: released");
        uninstall.join();

        assertThat(api.find(held)).isEmpty();
        assertThat(placements()).hasSize(before.size() - 1).isSubsetOf(before);
        awaitNothingLeft();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> scheduler(dryRun(pod("after", Keys.BIREN, 1))).equals("default-scheduler"));
    }

    @Test
    @Order(9)
    void aTrialTakesOnlyItsOwnNamespacesAndNoPodOfHamis() {
        namespace("trial", "hami.io/webhook", "ignore");
        helm(
                "install",
                "berth",
                Chart.PATH,
                "--set=image.repository=registry.example/berth,replicas=0,namespaces={trial}");
        String inTrial = "/api/v1/namespaces/trial/pods?dryRun=All";
        PodFixture pinned =
                pod("p", Keys.NVIDIA, 1).label("gpuberth.io/webhook", "ignore").spec("nodeName", "nvidia");

        // No replica runs, so a pod that reaches the webhook is refused.
        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThatThrownBy(() -> api.post(inTrial, pod("p", Keys.NVIDIA, 1).build()))
                    .hasMessageContaining("failed calling webhook");
            assertThatThrownBy(() -> api.post(inTrial, pinned.build())).hasMessageContaining("spec.nodeName");
        });
        assertThat(scheduler(api.post(
                        inTrial,
                        pod("p", Keys.NVIDIA, 1)
                                .spec("schedulerName", "hami-scheduler")
                                .build())))
                .isEqualTo("hami-scheduler");
        assertThat(scheduler(dryRun(pod("p", Keys.NVIDIA, 1)))).isEqualTo("default-scheduler");
        assertThat(Manifests.nodeName(dryRun(pinned))).isEqualTo("nvidia");
        assertThat(Manifests.annotation(
                        api.annotate(PODS + "/biren?dryRun=All", Map.of(Keys.RECORD, "mine")), Keys.RECORD))
                .isEqualTo("mine");
    }

    @Test
    @Order(10)
    void anUninstallWhoseJobFailsSaysSoAndLeavesNoRights() {
        helm("upgrade", "--install", "berth", Chart.PATH, "--set=image.repository=registry.example/berth,replicas=0");
        String job = "/apis/batch/v1/namespaces/berth/jobs/berth-release-pods";

        var uninstall = CompletableFuture.runAsync(() -> helm("uninstall", "berth"));
        until(() -> uninstall.isDone() || api.find(job).isPresent());
        api.patch(job, Map.of("spec", Map.of("activeDeadlineSeconds", 1)));

        assertThatThrownBy(uninstall::join).hasMessageContaining("berth-release-pods");
        awaitNothingLeft();
    }

    private void awaitNothingLeft() {
        until(() -> plane.kubectl(
                        "get",
                        "jobs,pods,serviceaccounts,clusterroles,clusterrolebindings,flowschemas",
                        "--all-namespaces",
                        "--selector=app.kubernetes.io/instance=berth",
                        "--output=name")
                .isBlank());
    }

    private List<String> placements() {
        return api.list(PODS).stream()
                .map(pod -> Manifests.uid(pod)
                        + Manifests.phase(pod)
                        + pod.at("/metadata/deletionTimestamp")
                        + Manifests.annotation(pod, Keys.RECORD))
                .toList();
    }

    private void helm(String... arguments) {
        List<String> command = ExternalTool.HELM.command(arguments);
        command.addAll(List.of("--namespace=berth", "--kubeconfig=" + plane.kubeconfig()));
        ChildProcess.run(command, "");
    }

    private void namespace(String name, String label, String value) {
        api.post("/api/v1/namespaces", Map.of("metadata", Map.of("name", name, "labels", Map.of(label, value))));
    }

    private String secret(String name, String key) {
        return new String(
                Base64.getDecoder()
                        .decode(api.get(SECRETS + name).path("data").path(key).asString()),
                UTF_8);
    }

    private JsonNode dryRun(PodFixture pod) {
        return api.post(PODS + "?dryRun=All", pod.build());
    }

    private boolean running(JsonNode pod) {
        return kubelets.given(pod).isPresent();
    }

    private static String scheduler(JsonNode pod) {
        return pod.at("/spec/schedulerName").asString();
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(PATIENCE).pollInSameThread().until(condition);
    }
}
