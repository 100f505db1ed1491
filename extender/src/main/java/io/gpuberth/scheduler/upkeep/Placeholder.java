package io.gpuberth.scheduler.upkeep;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.admission.Webhook;
import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Host;
import io.gpuberth.model.Need;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A pod that stands for one wanted node. No scheduler takes it, so it never runs. An autoscaler finds no node in use
 * for it, and none that it could share with another placeholder.
 */
record Placeholder(ObjectRef ref, JsonNode manifest) {
    static final String LABEL = "gpuberth.io/placeholder";

    /** Names the pod that waited when it was made, as namespace/name. Only people read it. */
    static final String FOR = "gpuberth.io/scale-up-for";

    private static final String SPEC = """
            {
              "automountServiceAccountToken": false,
              "terminationGracePeriodSeconds": 0,
              "securityContext": {"runAsNonRoot": true, "runAsUser": 65535, "seccompProfile": {"type": "RuntimeDefault"}},
              "containers": [{
                "name": "placeholder",
                "image": "registry.k8s.io/pause:3.10",
                "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}
              }]
            }""";

    /**
     * One for each entry. They are named by their spec and a count, and not by a pod, so that replicas agree, and
     * placeholders stay while pods come and go. cluster-autoscaler waits 30 seconds when all GPU pods are new.
     */
    static List<Placeholder> of(String namespace, List<WaitingGroup> groups) {
        Map<String, Integer> counts = new HashMap<>();
        List<Placeholder> all = new ArrayList<>();
        for (WaitingGroup group : groups) {
            ObjectNode spec = spec(group);
            String shape = UUID.nameUUIDFromBytes(spec.toString().getBytes(UTF_8))
                    .toString()
                    .substring(24);
            String name = "node-" + shape + "-" + counts.merge(shape, 1, Integer::sum);
            ObjectNode pod = Json.object().put("apiVersion", "v1").put("kind", "Pod");
            ObjectNode metadata =
                    pod.putObject("metadata").put("namespace", namespace).put("name", name);
            metadata.putObject("labels")
                    .put(LABEL, "true")
                    .put(InUseLabeller.LABEL, "true")
                    .put(Webhook.OPT_OUT_LABEL, "ignore")
                    .put("hami.io/webhook", "ignore");
            metadata.putObject("annotations")
                    .put(FOR, group.pods().get(0).facts().ref().key());
            all.add(new Placeholder(ObjectRef.pod(namespace, name), pod.set("spec", spec)));
        }
        return all;
    }

    /** The patch of its status that makes autoscalers act on it. */
    static JsonNode unschedulable(Instant now) {
        ObjectNode patch = Json.object();
        patch.withArray("/status/conditions")
                .addObject()
                .put("type", "PodScheduled")
                .put("status", "False")
                .put("reason", "Unschedulable")
                .put("message", "Berth made this pod to ask for a node, and deletes it when none is needed")
                .put("lastTransitionTime", now.truncatedTo(ChronoUnit.SECONDS).toString());
        return patch;
    }

    private static ObjectNode spec(WaitingGroup group) {
        ObjectNode spec = ((ObjectNode) Json.parse(SPEC)).put("schedulerName", PodFacts.PLACEHOLDER_SCHEDULER);
        PodInfo pod = group.pods().get(0);
        Host host = pod.demand().host();
        ObjectNode resources = spec.withObject("/containers/0/resources");
        resources
                .putObject("requests")
                .put("cpu", host.milliCpu() + "m")
                .put("memory", Long.toString(host.memoryBytes()));
        pod.demand().needs().stream()
                .map(Need::resource)
                .sorted()
                .forEach(resource -> resources
                        .withObjectProperty("limits")
                        .put(
                                resource,
                                Long.toString(Math.max(1, pod.facts().spec().request(resource)))));
        if (group.rules().nodeRules().has("tolerations")) {
            spec.set("tolerations", group.rules().nodeRules().path("tolerations"));
        }
        ObjectNode affinity = spec.putObject("affinity");
        group.newNode().writeTo(affinity);
        ObjectNode alone = affinity.withArray("/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution")
                .addObject()
                .put("topologyKey", NewNodeAffinity.HOSTNAME);
        alone.putObject("namespaceSelector");
        alone.withObject("/labelSelector/matchLabels").put(InUseLabeller.LABEL, "true");
        return spec;
    }
}
