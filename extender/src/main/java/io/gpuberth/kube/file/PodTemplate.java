package io.gpuberth.kube.file;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.GroupMembership;
import io.gpuberth.kube.ObjectRef;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A pod that a document makes, and how many times.
 *
 * @param pod with its kind, name and namespace
 * @param kind the document's
 * @param together how many of the replicas can be in one group before any runs
 * @param caveat what may make the real pods differ, or empty
 */
public record PodTemplate(ObjectNode pod, String kind, int replicas, int together, String caveat) {
    /** The template is what a workload has under that name: its metadata and its spec. */
    static PodTemplate of(JsonNode workload, String role, JsonNode template, long replicas, String caveat) {
        return of(workload, role, template, replicas, 0, caveat);
    }

    /** With {@code perController}, the template has controllers of its own, each with that many pods. */
    static PodTemplate of(
            JsonNode workload, String role, JsonNode template, long replicas, long perController, String caveat) {
        ObjectRef ref = ObjectRef.of(ClusterFile.kind(workload), workload);
        if (replicas > PodTemplates.MAX_REPLICAS) {
            throw new BadInput("it makes more than the limit of " + PodTemplates.MAX_REPLICAS + " pods");
        }
        ObjectNode pod = ((ObjectNode) template.deepCopy()).put("kind", "Pod");
        String suffix =
                role.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-").replaceAll("^-|-$", "");
        ClusterFile.mapping(pod, "metadata")
                .put("name", ref.name() + (suffix.isEmpty() ? "" : "-" + suffix))
                .put("namespace", ref.namespace());
        long together = replicas;
        // The pod has no controller here to name its group.
        if (pod.at("/metadata/annotations") instanceof ObjectNode annotations
                && annotations.has(GroupMembership.SIZE)
                && !annotations.has(GroupMembership.NAME)) {
            String owner = perController > 0 ? ObjectRef.of("Pod", pod).name() : ref.name();
            annotations.put(GroupMembership.NAME, ref.kind() + "/" + owner);
            together = perController > 0 ? Math.min(perController, replicas) : replicas;
        }
        return new PodTemplate(pod, ref.kind(), (int) replicas, (int) together, caveat);
    }

    /** For a controller that makes each pod once the one before runs. */
    PodTemplate oneAtATime() {
        return new PodTemplate(pod, kind, replicas, Math.min(1, replicas), caveat);
    }

    /** Adds a volume to the pod's spec in place of any of that name, and returns it for its source to be set. */
    static ObjectNode setVolume(ObjectNode spec, String name) {
        List<JsonNode> others = spec.path("volumes")
                .valueStream()
                .filter(each -> !Json.text(each.path("name")).equals(name))
                .toList();
        return spec.putArray("volumes").addAll(others).addObject().put("name", name);
    }

    public ObjectRef ref() {
        return ObjectRef.of("Pod", pod);
    }

    /** Whether the document is the pod itself. */
    public boolean isPlainPod() {
        return kind.equals("Pod");
    }

    public boolean runsOnEveryNode() {
        return kind.equals("DaemonSet");
    }

    List<ObjectNode> pods() {
        return IntStream.range(0, replicas)
                .mapToObj(i -> {
                    ObjectNode replica = pod.deepCopy();
                    replica.withObjectProperty("metadata").put("name", ref().name() + "-" + i);
                    // Only a name that was made up for a controller may be split.
                    String group = Json.text(pod.at("/metadata/annotations").path(GroupMembership.NAME));
                    if (together < replicas && group.startsWith(kind + "/")) {
                        replica.withObject("/metadata/annotations")
                                .put(GroupMembership.NAME, group + "-" + i / together);
                    }
                    return replica;
                })
                .toList();
    }
}
