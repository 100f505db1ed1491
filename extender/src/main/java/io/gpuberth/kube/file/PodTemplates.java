package io.gpuberth.kube.file;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Fields;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the pods that a workload makes: by its kind where that is known, and else by the shape of a pod template. */
final class PodTemplates {
    static final int MAX_REPLICAS = 10_000;
    static final Set<String> BUILT_IN =
            Set.of("Deployment", "ReplicaSet", "StatefulSet", "ReplicationController", "Job", "CronJob", "DaemonSet");

    /** Their fields are known to count replicas as {@link #count} does. */
    private static final Set<String> KNOWN = Set.of(
            "PyTorchJob",
            "TFJob",
            "MPIJob",
            "XGBoostJob",
            "PaddleJob",
            "JAXJob",
            "RayCluster",
            "RayJob",
            "RayService",
            "JobSet",
            "LeaderWorkerSet");

    /** They hold a template for other objects, and make no pod themselves. */
    private static final Pattern ONLY_TEMPLATES = Pattern.compile(".*(Runtime|Template|Config)");

    private static final Pattern STRUCTURE =
            Pattern.compile("^(spec|template)$|(GroupSpec|PodTemplate|Template|Spec)s?$");
    private static final int DEEPEST = 12;

    private final JsonNode workload;
    private final List<PodTemplate> found = new ArrayList<>();

    private PodTemplates(JsonNode workload) {
        this.workload = workload;
    }

    static boolean isBuiltIn(JsonNode object) {
        return BUILT_IN.contains(ClusterFile.kind(object))
                && !Json.text(object.path("apiVersion")).contains(".");
    }

    /** Whether Berth reads the kind by its own rules, and not just by the shape of a template. */
    static boolean isKnown(JsonNode object) {
        String kind = ClusterFile.kind(object);
        return isBuiltIn(object) || KNOWN.contains(kind) || kind.equals("InferenceService") || kind.equals("TrainJob");
    }

    static boolean isOnlyATemplate(JsonNode object) {
        return ONLY_TEMPLATES.matcher(ClusterFile.kind(object)).matches();
    }

    /** Empty for an object that makes no pods, or none that can be told. The file's other objects may complete it. */
    static List<PodTemplate> of(JsonNode object, List<? extends JsonNode> file) {
        ObjectRef ref = ObjectRef.of(ClusterFile.kind(object), object);
        JsonNode spec = ref.kind().equals("CronJob") ? object.at("/spec/jobTemplate/spec") : object.path("spec");
        if (isBuiltIn(object) && !spec.path("template").isObject()) {
            throw new BadInput(ref + " has no pod template");
        }
        try {
            if (isBuiltIn(object)) {
                Fields fields = new Fields(spec);
                int replicas =
                        ref.kind().endsWith("Job") ? parallelism(fields) : fields.number("replicas", 1, MAX_REPLICAS);
                PodTemplate template = PodTemplate.of(object, "", withOwnClaims(spec), replicas, "");
                boolean ordered = ref.kind().equals("StatefulSet")
                        && !Json.text(spec.path("podManagementPolicy")).equals("Parallel");
                return List.of(ordered ? template.oneAtATime() : template);
            }
            return switch (ref.kind()) {
                case "InferenceService" -> InferenceServices.templates(object, file);
                case "TrainJob" -> TrainJobs.templates(object, file);
                // KServe works out the number of workers from the kinds of parallelism.
                case "LLMInferenceService" -> spec.findValue("worker") != null ? List.of() : search(object);
                default -> isOnlyATemplate(object) ? List.of() : search(object);
            };
        } catch (BadInput e) {
            throw e.in(ref.toString());
        }
    }

    /** A StatefulSet creates each pod's claims, as for an ephemeral volume. They replace any volume of the same name. */
    private static JsonNode withOwnClaims(JsonNode spec) {
        ObjectNode template = (ObjectNode) spec.path("template").deepCopy();
        for (JsonNode claim : spec.path("volumeClaimTemplates")) {
            String name = Json.text(claim.at("/metadata/name"));
            PodTemplate.setVolume(ClusterFile.mapping(template, "spec"), name)
                    .putObject("ephemeral")
                    .set("volumeClaimTemplate", claim);
        }
        return template;
    }

    /** The object of that kind and name which a workload refers to, or a missing node. */
    static JsonNode find(List<? extends JsonNode> file, String kindSuffix, String name) {
        return file.stream()
                .filter(each -> ClusterFile.kind(each).endsWith(kindSuffix)
                        && Json.text(each.at("/metadata/name")).equals(name))
                .<JsonNode>map(each -> each)
                .findFirst()
                .orElseGet(Json.MAPPER::missingNode);
    }

    private static List<PodTemplate> search(JsonNode workload) {
        PodTemplates search = new PodTemplates(workload);
        search.visit(workload.path("spec"), "", 1, 0, 0);
        return search.found;
    }

    /** {@code perJob} is the parallelism of the JobSet's Job that the node is in, or 0. */
    private void visit(JsonNode node, String role, long times, long perJob, int depth) {
        if (depth > DEEPEST || !node.isContainer()) {
            return;
        }
        if (node.isArray()) {
            node.forEach(item -> visit(
                    item,
                    Stream.of(Json.text(item.path("groupName")), Json.text(item.path("name")))
                            .filter(name -> !name.isEmpty())
                            .findFirst()
                            .orElse(role),
                    times,
                    perJob,
                    depth + 1));
        } else if (node.at("/spec/containers").isArray()) {
            add(role, node, times, perJob);
        } else if (node.path("containers").isArray()) {
            add(role, Json.object().set("spec", node), times * count(node), perJob);
        } else {
            long here = Math.min(MAX_REPLICAS + 1, times * count(node));
            node.forEachEntry((field, value) -> {
                String named = STRUCTURE.matcher(field).replaceFirst("");
                visit(
                        value,
                        named.isEmpty() ? role : named,
                        field.equals("workerTemplate") ? here * workers(node) : here,
                        ClusterFile.kind(workload).equals("JobSet") ? count(node) : 0,
                        depth + 1);
            });
        }
    }

    private void add(String role, JsonNode template, long replicas, long perJob) {
        String kind = ClusterFile.kind(workload);
        String caveat = KNOWN.contains(kind)
                ? ""
                : "what the controller of a " + kind + " changes in its pods, or in their number";
        PodTemplate next = PodTemplate.of(workload, role, template, replicas, perJob, caveat);
        boolean taken = found.stream().anyMatch(each -> each.ref().equals(next.ref()));
        found.add(
                taken ? PodTemplate.of(workload, role + "-" + found.size(), template, replicas, perJob, caveat) : next);
    }

    /** How often a mapping repeats the templates inside it. */
    private static long count(JsonNode mapping) {
        Fields fields = new Fields(mapping);
        int least = fields.number("minReplicas", 0, MAX_REPLICAS);
        long replicas =
                Math.max(least, fields.number("replicas", mapping.has("minReplicas") ? least : 1, MAX_REPLICAS));
        if (mapping.path("maxReplicas").canConvertToLong()) {
            replicas =
                    Math.min(replicas, Math.max(0, mapping.path("maxReplicas").asLong()));
        }
        return replicas
                * fields.number("numOfHosts", 1, MAX_REPLICAS)
                * (mapping.path("parallelism").isObject() ? 1 : parallelism(fields));
    }

    private static int parallelism(Fields job) {
        return Math.min(
                job.number("parallelism", 1, MAX_REPLICAS), job.number("completions", MAX_REPLICAS, 999_999_999));
    }

    /** A LeaderWorkerSet's size includes the leader, which is made like a worker unless it has a template of its own. */
    private static int workers(JsonNode group) {
        return Math.max(
                0, new Fields(group).number("size", 1, MAX_REPLICAS) - (group.hasNonNull("leaderTemplate") ? 1 : 0));
    }
}
