package io.gpuberth.report.doctor;

import io.gpuberth.input.Json;
import io.gpuberth.model.Strategy;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.settings.Catalog;
import java.util.Collections;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Kubernetes' default spread of replicas over nodes, which outweighs Berth's packing. */
final class PackingCheck implements DoctorCheck {
    private static final String CHECK = "packing";

    @Override
    public List<Finding> run(DoctorContext context) {
        return context.berthSchedulers().stream()
                .filter(scheduler -> scheduler.berthExtender() != null)
                .map(scheduler -> check(scheduler, context.session().settings().get(Catalog.NODE_POLICY))
                        .in(scheduler.origin()))
                .toList();
    }

    private static Finding check(SchedulerConfig scheduler, Strategy policy) {
        JsonNode listed = scheduler.document().path("profiles");
        List<JsonNode> profiles =
                listed.isEmpty() ? List.of(Json.object()) : listed.valueStream().toList();
        List<JsonNode> spreading =
                profiles.stream().filter(PackingCheck::spreadsOverNodes).toList();
        if (spreading.isEmpty()) {
            return Finding.ok(CHECK, "replicas are not spread over nodes unless they ask");
        }
        if (policy == Strategy.SPREAD
                || spreading.stream()
                        .allMatch(profile -> !defaultingType(profile).isEmpty())) {
            return Finding.ok(CHECK, "replicas are spread over nodes, as was chosen");
        }
        return Finding.warning(
                CHECK,
                "by Kubernetes' default, each replica of a Deployment goes to another node, which leaves cards half used",
                "To pack them, use berth scheduler-config --spread-over-nodes=false or the chart's scheduler.spreadOverNodes=false."
                        + " That also holds for this scheduler's other pods. Set it to true to keep the spread and end this warning.");
    }

    private static boolean spreadsOverNodes(JsonNode profile) {
        JsonNode plugins = profile.path("plugins");
        boolean scores = names(plugins.at("/score/enabled")).contains(SchedulerConfig.SPREAD_PLUGIN)
                || (!turnsOff(plugins.path("score")) && !turnsOff(plugins.path("multiPoint")));
        return scores
                && (!defaultingType(profile).equals("List")
                        || arguments(profile)
                                .path("defaultConstraints")
                                .valueStream()
                                .anyMatch(constraint -> Json.text(constraint.path("topologyKey"))
                                        .equals("kubernetes.io/hostname")));
    }

    private static boolean turnsOff(JsonNode extensionPoint) {
        return !Collections.disjoint(
                        names(extensionPoint.path("disabled")), List.of("*", SchedulerConfig.SPREAD_PLUGIN))
                && !names(extensionPoint.path("enabled")).contains(SchedulerConfig.SPREAD_PLUGIN);
    }

    private static List<String> names(JsonNode plugins) {
        return plugins.valueStream()
                .map(plugin -> Json.text(plugin.path("name")))
                .toList();
    }

    private static String defaultingType(JsonNode profile) {
        return Json.text(arguments(profile).path("defaultingType"));
    }

    private static JsonNode arguments(JsonNode profile) {
        return profile.path("pluginConfig")
                .valueStream()
                .filter(plugin -> Json.text(plugin.path("name")).equals(SchedulerConfig.SPREAD_PLUGIN))
                .map(plugin -> plugin.path("args"))
                .findFirst()
                .orElseGet(Json::object);
    }
}
