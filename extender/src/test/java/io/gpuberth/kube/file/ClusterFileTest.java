package io.gpuberth.kube.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.FactsReader;
import io.gpuberth.kube.ObjectRef;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ClusterFileTest {
    private static final String SPEC = "spec: {containers: [{name: a}]}";

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            a pod                       | {kind: Pod, metadata: {name: p, namespace: n}, SPEC}                     | pod n/p
            no kind                     | [{metadata: {name: p}, SPEC}, {metadata: {name: n}, status: {capacity: {}}}] | pod default/p, node n
            a kind in lower case        | {kind: node, metadata: {name: n, namespace: x}}                          | node n
            a typed list                | {kind: NodeList, items: [{metadata: {name: a}}, {metadata: {name: b}}]}  | node a, node b
            an empty list               | {kind: List, items: []}                                                  | ''
            a kind that is never read   | {kind: Service, metadata: {name: s}}                                     | ''
            a kind near one that is     | {kind: Role, metadata: {name: r}}                                        | ''
            a generated name            | {kind: Pod, metadata: {generateName: p-}, SPEC}                          | pod default/p-0
            a Deployment                | {kind: Deployment, metadata: {name: d}, spec: {replicas: 2, template: {SPEC}}} | pod default/d-0, pod default/d-1
            one scaled to nothing       | {kind: Deployment, metadata: {name: d}, spec: {replicas: 0, template: {SPEC}}} | ''
            replicas with a point       | {kind: Deployment, metadata: {name: d}, spec: {replicas: 1.0, template: {SPEC}}} | pod default/d-0
            a Job with few completions  | {kind: Job, metadata: {name: j}, spec: {parallelism: 5, completions: 1, template: {SPEC}}} | pod default/j-0
            a CronJob                   | {kind: CronJob, metadata: {name: c}, spec: {jobTemplate: {spec: {template: {SPEC}}}}} | pod default/c-0
            a PyTorchJob                | {kind: PyTorchJob, metadata: {name: t}, spec: {pytorchReplicaSpecs: {Master: {template: {SPEC}}, Worker: {replicas: 2, template: {SPEC}}}}} | pod default/t-master-0, pod default/t-worker-0, pod default/t-worker-1
            Ray's bounds and hosts      | {kind: RayCluster, metadata: {name: r}, spec: {workerGroupSpecs: [{groupName: a, replicas: 5, maxReplicas: 1, numOfHosts: 2, template: {SPEC}}, {groupName: b, minReplicas: 0, template: {SPEC}}]}} | pod default/r-a-0, pod default/r-a-1
            a JobSet                    | {kind: JobSet, metadata: {name: s}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {parallelism: 2, template: {SPEC}}}}]}} | pod default/s-w-0, pod default/s-w-1, pod default/s-w-2, pod default/s-w-3
            a leader and its workers    | {kind: LeaderWorkerSet, metadata: {name: l}, spec: {leaderWorkerTemplate: {size: 3, leaderTemplate: {SPEC}, workerTemplate: {SPEC}}}} | pod default/l-leader-0, pod default/l-worker-0, pod default/l-worker-1
            another group's Job         | {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: v}, spec: {tasks: [{name: t, replicas: 1, template: {SPEC}}]}} | pod default/v-t-0
            a runtime alone             | {kind: ServingRuntime, metadata: {name: r}, SPEC}                        | ''
            a live Job beside its pod   | [{kind: Job, metadata: {name: j, uid: u}, spec: {template: {SPEC}}}, {kind: Pod, metadata: {name: p, ownerReferences: []}, SPEC}] | job default/j, pod default/p
            """)
    void reads(String name, String text, String objects) {
        assertThat(objects(text).stream()
                        .map(each -> ObjectRef.of(ClusterFile.kind(each), each).toString())
                        .collect(Collectors.joining(", ")))
                .isEqualTo(objects);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            kubectl's table        | NAME STATUS ROLES                                           | expected Kubernetes objects
            an unknown shape       | {metadata: {name: x}}                                       | an object has no kind
            a misspelt kind        | {kind: Deploymnet, metadata: {name: x}}                     | the kind "Deploymnet" is unknown. Did you mean Deployment?
            a kind in wide letters | {kind: Ｎｏｄｅ, metadata: {name: x}}                       | is not a kind
            no name                | {kind: Node}                                                | a Node needs a name
            a name in upper case   | {kind: Node, metadata: {name: GPU_1}}                       | not "GPU_1"
            an object twice        | [{kind: Node, metadata: {name: n}}, {kind: Node, metadata: {name: n}}] | node n is given twice
            labels as a list       | {kind: Node, metadata: {name: n, labels: [a]}}              | node n: labels must be a mapping
            a bad quantity         | {kind: Node, metadata: {name: n}, status: {capacity: {memory: 4GB}}} | node n: memory: "4GB" is not a quantity
            capacity as a list     | {kind: Node, metadata: {name: n}, status: {capacity: [{cpu: 1}]}} | node n: capacity must be a mapping
            no containers          | {kind: Pod, metadata: {name: p}}                            | pod default/p: spec.containers must be a list
            limits too far left    | {kind: Pod, metadata: {name: p}, spec: {containers: [{limits: {}}]}} | with its limits under resources
            amounts too far left   | {kind: Pod, metadata: {name: p}, spec: {containers: [{resources: {cpu: 1}}]}} | check the indentation
            the same in an init    | {kind: Pod, metadata: {name: p}, spec: {containers: [{}], initContainers: [{limits: {}}]}} | with its limits under resources
            resources on the pod   | {kind: Pod, metadata: {name: p}, spec: {containers: [{}], resources: {limits: {a.io/gpu: 1}}}} | "a.io/gpu" belongs under a container
            no template            | {kind: Job, metadata: {name: j}}                            | job default/j has no pod template
            too many in all        | {kind: JobSet, metadata: {name: s}, spec: {replicatedJobs: [{replicas: 200, template: {spec: {parallelism: 200, template: {SPEC}}}}]}} | more than the limit of 10000 pods
            too many replicas      | {kind: Deployment, metadata: {name: d}, spec: {replicas: 10001, template: {SPEC}}} | deployment default/d: replicas: 10001 is not
            """)
    void refuses(String name, String text, String message) {
        assertThatThrownBy(() -> objects(text)).isInstanceOf(BadInput.class).hasMessageContaining(message);
    }

    @Test
    void aWorkloadsPodsKeepTheTemplatesAnnotations() {
        assertThat(objects(
                        "{kind: Job, metadata: {name: j}, spec: {template: {metadata: {annotations: {a: b}}, SPEC}}}"))
                .extracting(pod -> pod.at("/metadata/annotations/a").asString())
                .containsExactly("b");
    }

    private static List<JsonNode> objects(String text) {
        return ClusterFile.objects(YamlFile.parse(text.replace("SPEC", SPEC)), new FactsReader(List.of()));
    }
}
