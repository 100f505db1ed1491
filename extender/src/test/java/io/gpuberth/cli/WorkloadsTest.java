package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Whole files of manifests, through explain -f and demo. */
class WorkloadsTest {
    private static final String BUSY = "../deploy/examples/busy-cluster.yaml";
    private static final String TWO_CARDS =
            "{kind: Node, metadata: {name: gpu, labels: {host: gpu}}, status: {capacity: {cpu: 8, pods: 99, nvidia.com/gpu: 2}}}";

    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            vllm             | 0 | chat 3/3                                           | skipped Service chat
            kserve           | 0 | summarize-predictor 2/2, summarize-transformer 1/1 | what its ServingRuntime adds
            kuberay          | 3 | tune-gpu 3/4, tune-head 1/1                        | not enough free memory
            kubeflow-trainer | 0 | adapt-node 2/2, distill-master 1/1, distill-worker 2/2 | skipped ClusterTrainingRuntime torch
            """)
    void theExamples(String name, int exitCode, String fitting, String said) throws IOException {
        String file = "../deploy/examples/workloads/" + name + ".yaml";
        // The demo would first place the pods that wait in the example cluster.
        Path cluster = Files.writeString(
                folder.resolve("busy.yaml"), Files.readString(Path.of(BUSY)).replaceFirst("(?s)---\n# Pending.*", ""));

        CommandRun explain = CommandRun.berth("explain", "--cluster-file=" + cluster, "-f", file, "-o", "json");
        CommandRun demo = CommandRun.berth("demo", "--nodes=" + cluster, "--pods", file);

        assertThat(items(explain)
                        .map(each -> "%s %s/%s"
                                .formatted(
                                        each.path("name").asString(),
                                        each.path("replicasFitting"),
                                        each.path("replicas"))))
                .containsExactly(fitting.split(", "));
        assertThat(demo.out().lines().filter(line -> line.contains(" -> ")))
                .hasSize(items(explain)
                        .mapToInt(each -> each.path("replicasFitting").asInt())
                        .sum());
        assertThat(List.of(explain, demo)).allSatisfy(run -> {
            assertThat(run.out() + run.err()).contains(said);
            assertThat(run.exitCode()).isEqualTo(exitCode);
        });
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            more replicas than cards  | {kind: Deployment, NAME, spec: {replicas: 8, template: {spec: {GPU}}}} | 3 | 2 of 8 replicas fit. For the next, the nearest miss is gpu: no whole nvidia.com/gpu card is free. | w-2 Pending
            two workloads together    | [{kind: Job, metadata: {name: j}, spec: {parallelism: 2, template: {spec: {GPU}}}}, {kind: Pod, NAME, spec: {GPU}}] | 3 | The pods before it in the file were placed first | w Pending
            a missing volume claim    | {kind: Pod, NAME, spec: {GPU, VOLUME}} | 3 | PersistentVolumeClaim "data" does not exist | "data" does not exist
            a claim in the file       | [{kind: Pod, NAME, spec: {GPU, VOLUME}}, {kind: PersistentVolumeClaim, metadata: {name: data}}] | 0 | - where its volumes | not judged: where its volumes
            a resource claim          | {kind: Pod, NAME, spec: {containers: [{name: c}], resourceClaims: [{name: gpu, resourceClaimName: c}]}} | 3 | It may fit on gpu, but only the scheduler knows | only a real scheduler
            pods that cannot be told  | [{kind: Pod, NAME, spec: {GPU}}, {kind: Workflow, metadata: {name: f}, spec: {container: {resources: {limits: {nvidia.com/gpu: 1}}}}}] | 3 | cannot tell which pods this Workflow makes | skipped Workflow f
            a StatefulSet's own claim | {kind: StatefulSet, NAME, spec: {volumeClaimTemplates: [{metadata: {name: v}}], template: {spec: {GPU, VOLUME}}}} | 0 | - where its volumes | not judged: where its volumes
            a model on a lost claim   | {kind: InferenceService, NAME, spec: {predictor: {model: {storageUri: 'pvc://data/llm'}}}} | 3 | PersistentVolumeClaim "data" does not exist | "data" does not exist
            a priority class          | {kind: Pod, NAME, spec: {GPU, priorityClassName: high}} | 0 | - whether the PriorityClass "high" exists | not judged: whether the PriorityClass "high" exists
            a kind that is not known  | {kind: Notebook, NAME, spec: {template: {spec: {GPU}}}} | 0 | the controller of a Notebook | the controller of a Notebook
            a TrainJob and no runtime | {kind: TrainJob, NAME, spec: {trainer: {numNodes: 3, resourcesPerNode: {limits: {nvidia.com/gpu: 1}}}}} | 3 | 2 of 3 replicas fit | w-node-2 Pending
            a group that is too large | {kind: Job, NAME, spec: {parallelism: 3, template: {GROUP, spec: {GPU}}}} | 3 | 2 of 3 replicas fit, so their group does not start | do not all fit at once
            a group that is too small | {kind: Job, NAME, spec: {parallelism: 2, template: {GROUP, spec: {GPU}}}} | 3 | makes only 2 of its 3 pods | waits for 1 more
            a group and more replicas | {kind: Deployment, NAME, spec: {replicas: 3, template: {PAIR, spec: {GPU}}}} | 3 | Run at most 2 replicas | w-1 -> gpu
            a group made one by one   | {kind: StatefulSet, NAME, spec: {replicas: 2, template: {PAIR, spec: {GPU}}}} | 3 | only 1 of its 2 pods at once | waits for 1 more
            a group made at once      | {kind: StatefulSet, NAME, spec: {replicas: 2, podManagementPolicy: Parallel, template: {PAIR, spec: {GPU}}}} | 0 | All 2 replicas fit | w-1 -> gpu
            a named group of two sets | [{kind: StatefulSet, NAME, spec: {replicas: 2, template: {TEAM, spec: {GPU}}}}, {kind: Job, metadata: {name: j}, spec: {template: {TEAM, spec: {containers: [{name: c}]}}}}] | 0 | All 2 replicas fit | w-1 -> gpu
            a group over two Jobs     | {kind: JobSet, NAME, spec: {replicatedJobs: [{name: j, replicas: 2, template: {spec: {template: {PAIR, spec: {GPU}}}}}]}} | 3 | only 1 of its 2 pods at once | waits for 1 more
            a group in one Job        | {kind: JobSet, NAME, spec: {replicatedJobs: [{name: j, template: {spec: {parallelism: 2, template: {PAIR, spec: {GPU}}}}}]}} | 0 | All 2 replicas fit | w-j-1 -> gpu
            a quota in the file       | [{kind: Job, NAME, spec: {parallelism: 2, template: {spec: {GPU}}}}, {kind: ResourceQuota, NAME, spec: {hard: {limits.nvidia.com/gpucores: 100}}}] | 3 | 1 of 2 replicas fit | quota on nvidia.com/gpucores
            a quota on pods           | [{kind: Pod, NAME, spec: {GPU}}, {kind: ResourceQuota, NAME, spec: {hard: {pods: 0}}}] | 0 | with its limit on pods | with its limit on pods
            a step outside templates  | {kind: Workflow, NAME, spec: {a: {containers: [{name: c}]}, b: {container: {resources: {limits: {nvidia.com/gpu: 9}}}}}} | 3 | cannot tell which pods this Workflow makes | devices outside its pod templates
            Spark's executors         | [{kind: Pod, NAME, spec: {GPU}}, {kind: SparkApplication, metadata: {name: s}, spec: {executor: {gpu: {name: nvidia.com/gpu, quantity: 4}}}}] | 3 | cannot tell which pods this SparkApplication makes | skipped SparkApplication s
            a DaemonSet               | {kind: DaemonSet, NAME, spec: {template: {spec: {GPU}}}} | 0 | It fits on gpu | is tried as one pod
            """)
    void manifests(String name, String manifests, int exitCode, String byExplain, String byDemo) throws IOException {
        CommandRun explain = explain(manifests);
        CommandRun demo = CommandRun.berth(
                "demo",
                "--nodes",
                folder.resolve("nodes.yaml").toString(),
                "--pods",
                folder.resolve("pods.yaml").toString());

        assertThat(explain.out() + explain.err()).contains(byExplain);
        assertThat((demo.out() + demo.err()).replaceAll(" +", " ")).contains(byDemo);
        assertThat(List.of(explain.exitCode(), demo.exitCode())).containsOnly(exitCode);
    }

    @Test
    void replicasThatRepelEachOtherNeedANodeEach() throws IOException {
        CommandRun run = explain("""
                {kind: Deployment, NAME, spec: {replicas: 2, template: {metadata: {labels: {app: w}}, spec: {GPU, affinity: {podAntiAffinity: {
                  requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host, labelSelector: {matchLabels: {app: w}}}]}}}}}}
                """);

        assertThat(run.out()).contains("1 of 2 replicas fit", "pod anti-affinity", "Run at most 1 replica.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "# nothing\n", "{apiVersion: v1, kind: List, items: []}"})
    void anEmptyClusterFileIsAnError(String text) throws IOException {
        Path file = Files.writeString(folder.resolve("empty.yaml"), text);

        for (String command : List.of("explain", "inspect", "doctor")) {
            assertThat(CommandRun.berth(command, "--cluster-file=" + file))
                    .isEqualTo(
                            new CommandRun(
                                    2,
                                    "",
                                    "berth: " + file
                                            + ": holds no objects; if kubectl wrote it, that command failed or found nothing\n"));
        }
    }

    private CommandRun explain(String manifests) throws IOException {
        Path nodes = Files.writeString(folder.resolve("nodes.yaml"), TWO_CARDS);
        Path pods = Files.writeString(
                folder.resolve("pods.yaml"),
                manifests
                        .replace("NAME", "metadata: {name: w}")
                        .replace("GPU", "containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]")
                        .replace("VOLUME", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]")
                        .replace("PAIR", "metadata: {annotations: {gpuberth.io/group-size: '2'}}")
                        .replace("TEAM", "metadata: {annotations: {gpuberth.io/group: g, gpuberth.io/group-size: '2'}}")
                        .replace("GROUP", "metadata: {annotations: {gpuberth.io/group-size: '3'}}"));
        return CommandRun.berth("explain", "--cluster-file=" + nodes, "-f", pods.toString());
    }

    private static Stream<JsonNode> items(CommandRun run) {
        assertThat(run.out()).as(run.err()).isNotEmpty();
        return Json.parse(run.out()).path("items").valueStream();
    }
}
