package io.gpuberth.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.cli.CommandRun;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ManifestWarningsTest {
    private static final Vendors VENDORS = Wiring.vendors(Settings.defaults());
    private static final Pattern OWN_KEY = Pattern.compile("gpuberth\\.io/[a-z]+(-[a-z]+)*");

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(delimiter = '|', textBlock = """
        Pod        | annotations: {gpuberth.io/use-device: a}            | did you mean gpuberth.io/use-devices?
        Pod        | annotations: {gpuberth.io/colour-of-the-card: a}    | is unknown, so it has no effect; see docs/
        Pod        | annotations: {gpubreth.io/movable: a}               | did you mean gpuberth.io/movable?
        Pod        | annotations: {hami.io/node-scheduler-polcy: a}      | did you mean hami.io/node-scheduler-policy?
        Pod        | labels: {gpuberth.io/web-hook: ignore}              | did you mean gpuberth.io/webhook?
        Pod        | labels: {gpuberth.io/group-size: a}                 | reads it as an annotation of a pod
        Pod        | annotations: {gpuberth.io/webhook: ignore}          | a label of a pod or a label of a namespace
        Pod        | annotations: {gpuberth.io/amd-partition: a}         |
        Pod        | annotations: {gpuberth.io/woken: a, x.io/group: a}  |
        Pod        | labels: {hami.io/webhook: a, group: a}              |
        Node       | annotations: {gpuberth.io/repartition-on-demand: a} | reads it as a label of a node
        Node       | annotations: {gpuberth.io/biren-inventory: a}       |
        Deployment | annotations: {hami.io/node-scheduler-policy: a}     | reaches no pod
        Deployment | annotations: {nvidia.com/use-gputype: a}            | reaches no pod
        Deployment | annotations: {gpuberth.io/group-size: a}            | reaches no pod
        Deployment | labels: {gpuberth.io/webhook: ignore}               | reaches no pod
        Deployment | annotations: {gpuberth.io/movable: a}               |
        Deployment | annotations: {gpuberth.io/amd-toleration: v1}       |
        CronJob    | annotations: {gpuberth.io/use-devices: a}           | reaches no pod
        Custom     | annotations: {gpuberth.io/use-devices: a}           |
        Custom     | annotations: {gpuberth.io/use-devises: a}           | did you mean
        """)
    void keys(String kind, String metadata, String said) {
        String template = "{template: {metadata: {annotations: {gpuberth.io/movable: a}}, spec: {containers: []}}}";
        String spec = switch (kind) {
            case "Pod" -> "{containers: []}";
            case "Deployment" -> template;
            case "CronJob" -> "{jobTemplate: {spec: " + template + "}}";
            default -> "{}";
        };

        assertWarns("{kind: " + kind + ", metadata: {" + metadata + "}, spec: " + spec + "}", said);
    }

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(delimiter = '|', textBlock = """
        gpumem: 3000           | true  | container "c" sets CUDA_DISABLE_CONTROL
        gpumem-percentage: 50  | 1     | nothing holds it to its share
        gpucores: 30           | True  | nothing holds it to its share
        gpumem: 3000           | false |
        gpumem-percentage: 100 | true  |
        gpu: 1                 | true  |
        """)
    void aShareThatTurnsItsLimitsOff(String limit, String value, String said) {
        assertWarns(
                "{kind: Job, spec: {template: {spec: {containers: [{name: c, resources: {limits: {nvidia.com/" + limit
                        + "}}, env: [{name: CUDA_DISABLE_CONTROL, value: '" + value + "'}]}]}}}}",
                said);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
        limits.nvidia.com/gpu               | write requests.nvidia.com/gpu
        limits.aliyun.com/gpu-mem           | write requests.aliyun.com/gpu-mem
        limits.nvidia.com/gpumem-percentage | write requests.nvidia.com/gpumem-percentage
        limits.example.com/fpga             | write requests.example.com/fpga
        limits.nvidia.com/gpu-mem           | write limits.nvidia.com/gpumem
        nvidia.com/gpucores                 | write limits.nvidia.com/gpucores
        limits.nvidia.com/gpumem            |
        limits.hygon.com/dcucores           |
        requests.nvidia.com/gpu             |
        limits.memory                       |
        count/jobs.batch                    |
        """)
    void quotaKeys(String key, String said) {
        assertWarns("{kind: ResourceQuota, spec: {hard: {" + key + ": 1}}}", said);
    }

    @Test
    void theKnownKeysAreThoseOfTheManualAndOfTheSources() throws IOException {
        Set<String> known = new TreeSet<>(new KnownKeys(VENDORS).ownNames());
        known.removeIf(key -> key.endsWith("-inventory"));
        known.add(PodFacts.FINALIZER);
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("src", "main", "java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                sources.append(Files.readString(file));
            }
        }

        assertThat(keysIn(Files.readString(Path.of("..", "docs", "annotations.md"))))
                .hasSameElementsAs(known);
        assertThat(keysIn(sources.toString())).hasSameElementsAs(known);
    }

    private static List<String> keysIn(String text) {
        return OWN_KEY.matcher(text)
                .results()
                .map(found -> found.group())
                .distinct()
                .toList();
    }

    private static void assertWarns(String manifest, String said) {
        List<String> warnings =
                new ManifestWarnings(VENDORS).of(YamlFile.parse(manifest).get(0));
        if (said == null) {
            assertThat(warnings).isEmpty();
        } else {
            assertThat(warnings).singleElement().asString().contains(said);
        }
    }

    @ParameterizedTest
    @CsvSource({"explain -f FILE --cluster-file FILE, 3", "demo --pods FILE, 3", "explain typo --cluster-file FILE, 1"})
    void theCommandsWarnOnceOfEachObject(String command, int count, @TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("manifests.yaml"), """
        kind: Pod
        metadata: {name: typo, annotations: {gpuberth.io/moveable: "true"}}
        spec: {containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}
        ---
        kind: Deployment
        metadata: {name: web, annotations: {hami.io/node-scheduler-policy: spread}}
        spec: {replicas: 3, template: {spec: {containers: [{name: c}]}}}
        ---
        kind: ResourceQuota
        metadata: {name: q}
        spec: {hard: {limits.nvidia.com/gpu: 1}}
        """);
        List<String> all = List.of(
                "Warning: pod default/typo: annotation gpuberth.io/moveable is unknown, so it has no effect; did you mean gpuberth.io/movable?",
                "Warning: deployment default/web: annotation hami.io/node-scheduler-policy reaches no pod; move it to the metadata of the pod template.",
                "Warning: resourcequota default/q: neither Kubernetes nor Berth enforces the quota key limits.nvidia.com/gpu; write requests.nvidia.com/gpu.");

        CommandRun run = CommandRun.berth(Stream.of(command.split(" "))
                .map(word -> word.replace("FILE", file.toString()))
                .toArray(String[]::new));

        assertThat(run.err().lines().filter(line -> !line.contains("skipped")))
                .containsExactlyElementsOf(all.subList(0, count));
    }
}
