package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.Json;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.amd.AmdDaemons;
import io.gpuberth.model.amd.Tenant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A Deployment or DaemonSet that keeps nodes working, and so must tolerate DCM's taint. */
public record SystemWorkload(String kind, JsonNode object) {
    /** Marks a workload whose toleration is Berth's to remove. The value is the version of what was added. */
    private static final String MARK = AmdKeys.TOLERATION;

    private static final String VERSION = "v1";

    static Tenant.Kind daemonKind(ObjectRef daemon, JsonNode podSpec) {
        Stream<String> images = podSpec.path("containers").valueStream().map(each -> Json.text(each.path("image")));
        return AmdDaemons.kind(daemon.key(), images.toList());
    }

    public ObjectRef ref() {
        return ObjectRef.of(kind, object);
    }

    /** Eviction by the taint is how AMD's plugin and labeller come to restart. */
    public boolean mustRestart() {
        Tenant.Kind daemon = daemonKind(ref(), podSpec());
        return daemon == Tenant.Kind.PLUGIN || daemon == Tenant.Kind.LABELLER;
    }

    public boolean lacksToleration() {
        return !mustRestart() && !new NodeMatcher(podSpec()).toleratesForever(AmdKeys.DCM_TAINT);
    }

    public boolean hasBerthsToleration() {
        return Json.text(object.at("/metadata/annotations").path(MARK)).equals(VERSION);
    }

    public boolean mayRunOn(NodeFacts node) {
        return new NodeMatcher(podSpec()).selects(node);
    }

    /** Empty if it needs none. */
    public Optional<JsonNode> patchToAddToleration() {
        List<JsonNode> tolerations =
                new ArrayList<>(podSpec().path("tolerations").values());
        // The first that matches counts, so ours must precede one with a time limit.
        boolean limited = new NodeMatcher(podSpec()).tolerates(AmdKeys.DCM_TAINT);
        tolerations.add(limited ? 0 : tolerations.size(), toleration());
        return lacksToleration() ? Optional.of(patch(VERSION, tolerations)) : Optional.empty();
    }

    /** Empty if it has none of Berth's. */
    public Optional<JsonNode> patchToRemoveToleration() {
        List<JsonNode> tolerations =
                new ArrayList<>(podSpec().path("tolerations").values());
        tolerations.remove(toleration());
        return hasBerthsToleration() ? Optional.of(patch(null, tolerations)) : Optional.empty();
    }

    /** A merge patch can only replace the whole list, so it is guarded by the version that was read. */
    private JsonNode patch(@Nullable String mark, List<JsonNode> tolerations) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("resourceVersion", Json.text(object.at("/metadata/resourceVersion")))
                .putObject("annotations")
                .put(MARK, mark);
        patch.withArray("/spec/template/spec/tolerations").addAll(tolerations);
        return patch;
    }

    private JsonNode podSpec() {
        return object.at("/spec/template/spec");
    }

    private static JsonNode toleration() {
        return AmdKeys.DCM_TAINT.json().put("operator", "Equal");
    }
}
