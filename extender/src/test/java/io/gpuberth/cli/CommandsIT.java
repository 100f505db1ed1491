package io.gpuberth.cli;

import static io.gpuberth.report.doctor.DoctorTest.findings;
import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuberth.input.Json;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.RestApi;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** inspect, explain and doctor on a real control plane: first a broken installation, then a working one. */
class CommandsIT {
    private static final String PODS = "/api/v1/namespaces/default/pods";
    private static final String SETTINGS = """
            vendors:
              - {name: acme, register: hami.io/node-acme-register, key: acme, type: Acme, count: acme.example/npu}
            """;

    @TempDir
    Path folder;

    private ControlPlane plane;

    @Test
    void theCommandsTellWhatIsWrongAndSeeItMended() throws IOException {
        try (ControlPlane started = ControlPlane.start()) {
            plane = started;
            Path settings = Files.writeString(folder.resolve("settings.yaml"), SETTINGS);
            install(schedulerConfig(settings, "http://127.0.0.1:8765").replace("ignorable: false", "ignorable: true"));
            doctorFindsEachFault();
            aRefusalNamesTheMissingRight();
            int port = ChildProcess.freePort();
            try (BerthProcess berth = BerthProcess.launch(
                    plane.kubeconfig(), "--config", settings.toString(), "--ui-listen", "127.0.0.1:" + port)) {
                berth.awaitReady();
                plane.startScheduler(schedulerConfig(settings, berth.url()));
                explainsARemedyThatWorks();
                assertThat(Json.MAPPER
                                .readTree(URI.create(
                                                "http://127.0.0.1:" + port + "/ui/api/v1/pods/default/wide/explanation")
                                        .toURL()
                                        .openStream())
                                .path("nearestMiss")
                                .asString())
                        .isEqualTo("share");
                worksAsAKubectlPlugin();
                defragAsksTheJobAndNeedsTheBudgets();
            }
        }
    }

    private static String schedulerConfig(Path settings, String url) {
        return CommandRun.berth(
                        "scheduler-config", "--url", url, "--scheduler-name", "berth", "--config", settings.toString())
                .out();
    }

    private void install(String scheduler) {
        RestApi api = plane.api();
        Stream.of(
                        NodeFixture.gpushare("share", 2, 16),
                        NodeFixture.plain("mislabelled").label("biren", "on"),
                        NodeFixture.plain("declared")
                                .resource("acme.example/npu", 1)
                                .annotate(
                                        "hami.io/node-acme-register",
                                        "[{\"id\":\"npu0\",\"count\":1,\"devmem\":1024,\"health\":true}]"))
                .forEach(node -> api.post("/api/v1/nodes", node.build()));
        Map<String, String> label = Map.of("app.kubernetes.io/name", "berth");
        api.post(
                "/api/v1/namespaces/kube-system/configmaps",
                Map.of(
                        "metadata", Map.of("name", "berth", "labels", label),
                        "data", Map.of("settings.yaml", SETTINGS, "scheduler.yaml", scheduler)));
        ObjectNode replica = pod("berth-0")
                .sidecar("berth")
                .label("app.kubernetes.io/name", "berth")
                .spec("serviceAccountName", "berth")
                .unscheduled()
                .build();
        replica.withArray("/spec/initContainers/0/args").add("--scale-up-namespace=more-nodes");
        api.post(PODS, replica);
        api.post(
                PODS,
                pod("hami")
                        .label("app.kubernetes.io/component", "hami-scheduler")
                        .unscheduled()
                        .build());
        for (String name : List.of("a", "b", "c")) {
            api.post(
                    PODS,
                    placedByGpushare(name, "share", name.equals("c") ? 1 : 0, 10)
                            .annotate(Keys.SHARE_ASSIGNED, "true")
                            .build());
            api.patch(PODS + "/" + name + "/status", Map.of("status", Map.of("phase", "Running")));
        }
        api.post(PODS, pod("astray", Keys.GPU_MEM, 1).build());
        api.post("/api/v1/namespaces/default/serviceaccounts", Map.of("metadata", Map.of("name", "berth")));
    }

    private void doctorFindsEachFault() {

        plane.api().annotate("/api/v1/nodes/share", Map.of(Keys.NODE_LOCK, "2020-01-01T00:00:00Z,default,gone"));
        CommandRun doctor = berth(plane.kubeconfig(), "doctor", "-o", "json");

        assertThat(doctor.exitCode()).isEqualTo(3);
        assertFinds(
                doctor,
                "rbac",
                "problem the service account default/berth may not: create events, create pods in more-nodes, create pods/binding");
        assertThat(doctor.out())
                .contains(
                        "patch nodes/status",
                        "create pods/eviction",
                        "watch persistentvolumeclaims",
                        "list deviceclasses.resource.k8s.io",
                        "delete pods in more-nodes");
        assertFinds(doctor, "scheduler", "problem no pod of Berth's is ready: default/berth-0");
        assertFinds(doctor, "scheduler", "problem the scheduler berth has no leader");
        assertFinds(doctor, "scheduler", "warning the scheduler berth is configured to call Berth, but no pod shows");
        assertFinds(doctor, "scheduler", "which shows no sign of calling Berth: default/astray");
        assertFinds(doctor, "scheduler-settings", "problem ConfigMap kube-system/berth: the extender is ignorable");
        assertFinds(doctor, "other-schedulers", "problem HAMi's scheduler is still running");
        assertFinds(doctor, "inventory", "biren=on but no biren devices: mislabelled");
        assertFinds(doctor, "locks", "names no pod that needs it, on: share");
        assertFinds(doctor, "devices", "problem pods hold more than the device has, on: share/0");
    }

    private void aRefusalNamesTheMissingRight() {
        Path limited = plane.kubeconfigOf("default", "berth");
        CommandRun refused = berth(limited, "inspect");
        assertThat(refused.err()).contains("lack the right to list pods cluster-wide");
        assertThat(refused.exitCode()).isEqualTo(1);

        plane.kubectl("create", "clusterrole", "lister", "--verb=list", "--resource=pods,nodes");
        plane.kubectl(
                "create", "clusterrolebinding", "lister", "--clusterrole=lister", "--serviceaccount=default:berth");
        CommandRun partial = await().until(() -> berth(limited, "inspect"), run -> run.exitCode() == 0);
        assertThat(partial.out()).contains("OVERFILLED", "default/a (10 GiB), default/b (10 GiB)");
        assertThat(partial.err()).contains("lack the right to list resourcequotas");
        assertFinds(
                berth(limited, "doctor", "-o", "json"),
                "rbac",
                "skipped your credentials lack the right to create subjectaccessreviews");
    }

    private void explainsARemedyThatWorks() {
        plane.api().delete(PODS + "/b", Map.of("gracePeriodSeconds", 0));
        plane.api()
                .post(
                        PODS,
                        pod("wide", Keys.GPU_MEM, 8)
                                .spec("schedulerName", "berth")
                                .build());
        JsonNode wide = await().atMost(Duration.ofMinutes(2))
                .until(
                        () -> explain("wide"),
                        each -> each.path("schedulerMessage").asString().contains("Berth: "));
        assertThat(wide.path("remedies").findValuesAsString("kind")).containsExactly("smaller-request", "pods-ending");
        assertThat(explain("astray").at("/causes/0/remedy").asString()).startsWith("Set spec.schedulerName to berth");

        int advised = wide.at("/remedies/0/limits").path(Keys.GPU_MEM).asInt();
        plane.api()
                .post(
                        PODS,
                        pod("narrow", Keys.GPU_MEM, advised)
                                .spec("schedulerName", "berth")
                                .build());
        await().atMost(Duration.ofMinutes(2))
                .until(() -> explain("narrow").path("verdict").asString().equals("placed"));
        assertThat(advised).isEqualTo(6);

        CommandRun doctor = berth(plane.kubeconfig(), "doctor", "-o", "json");
        assertFinds(doctor, "scheduler", "ok the scheduler berth has called Berth, which placed 1 live pod");
        assertFinds(doctor, "devices", "ok ");
    }

    /** With KUBECONFIG alone, which is also all that it takes to know of the declared vendor. */
    private void worksAsAKubectlPlugin() throws IOException {
        // A copy, since the plugin leaves a class-data archive beside its jar.
        Path jar = Files.copy(Path.of("target", "berth.jar"), folder.resolve("berth.jar"));
        ChildProcess.run(
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-jar",
                        jar.toString(),
                        "kubectl-plugin",
                        folder.toString()),
                "");
        String credentials = "KUBECONFIG=" + plane.kubeconfig();

        assertThat(ChildProcess.run(
                        List.of(
                                "env",
                                credentials,
                                folder.resolve("kubectl-berth").toString(),
                                "inspect",
                                "declared"),
                        ""))
                .contains("npu0", "largest request that fits: acme.example/npu: 1");
        String completer = folder.resolve("kubectl_complete-berth").toString();
        List<String> tab = List.of("env", credentials, completer, "explain", "-n", "default", "w");
        // Completion gives up after some seconds, which a busy machine can use up.
        await().atMost(Duration.ofMinutes(2))
                .until(() -> ChildProcess.run(tab, "").equals("wide\n:4\n"));

        // Older than the archive, so that the script still offers it and the JVM must refuse it.
        assertThat(folder)
                .isDirectoryContaining(file ->
                        file.toString().endsWith(".jsa") && file.toFile().length() > 0);
        Instant built = Files.getLastModifiedTime(jar).toInstant();
        Files.setLastModifiedTime(
                jar,
                FileTime.from(
                        built.truncatedTo(ChronoUnit.MINUTES).plusSeconds(built.getEpochSecond() % 60 == 0 ? 1 : 0)));
        assertThat(ChildProcess.run(
                        List.of(
                                "sh",
                                "-c",
                                "\"$0\" --version 2>&1",
                                folder.resolve("kubectl-berth").toString()),
                        ""))
                .hasLineCount(1);
    }

    private void defragAsksTheJobAndNeedsTheBudgets() {
        plane.kubectl("create", "job", "once", "-n", "default", "--image=busybox");
        plane.kubectl("patch", "job", "once", "-n", "default", "-p", "{\"spec\":{\"backoffLimit\":0}}");
        String uid = plane.api()
                .get("/apis/batch/v1/namespaces/default/jobs/once")
                .at("/metadata/uid")
                .asString();
        Map<String, Object> owner =
                Map.of("apiVersion", "batch/v1", "kind", "Job", "name", "once", "uid", uid, "controller", true);
        plane.api().patch(PODS + "/narrow", Map.of("metadata", Map.of("ownerReferences", List.of(owner))));

        assertThat(berth(plane.kubeconfig(), "defrag", "-A").out())
                .contains(
                        "default/narrow: its Job would fail",
                        "default/a, default/c: its scheduler does not call Berth");
        assertThat(berth(plane.kubeconfigOf("default", "berth"), "defrag", "-A").err())
                .contains("needs the right to list poddisruptionbudgets");
    }

    private JsonNode explain(String pod) {
        return Json.parse(berth(plane.kubeconfig(), "explain", "-n", "default", pod, "-o", "json")
                        .out())
                .at("/items/0");
    }

    private static CommandRun berth(Path kubeconfig, String... arguments) {
        return CommandRun.berth(Stream.concat(Arrays.stream(arguments), Stream.of("--kubeconfig=" + kubeconfig))
                .toArray(String[]::new));
    }

    private static void assertFinds(CommandRun doctor, String check, String said) {
        assertThat(findings(doctor, check)).anyMatch(finding -> finding.contains(said), said);
    }
}
