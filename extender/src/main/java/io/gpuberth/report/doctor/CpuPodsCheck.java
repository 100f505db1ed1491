package io.gpuberth.report.doctor;

import io.gpuberth.input.Json;
import io.gpuberth.report.SchedulerConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The optional extender entry through which Berth scores pods without devices. Every pod of the scheduler meets it. */
final class CpuPodsCheck implements DoctorCheck {
    private static final String CHECK = "cpu-pods";
    private static final double LONGEST_TIMEOUT_SECONDS = 1;

    @Override
    public List<Finding> run(DoctorContext context) {
        return context.berthSchedulers().stream()
                .filter(scheduler -> scheduler.cpuPodExtenders().findAny().isPresent())
                .flatMap(scheduler -> check(scheduler).stream().map(finding -> finding.in(scheduler.origin())))
                .toList();
    }

    private static List<Finding> check(SchedulerConfig scheduler) {
        List<Finding> found = new ArrayList<>();
        List<JsonNode> entries = scheduler.cpuPodExtenders().toList();
        if (entries.size() > 1) {
            found.add(warning("is listed more than once, so its scores add up", "Keep one."));
        }
        JsonNode berth = scheduler.berthExtender();
        for (JsonNode entry : entries) {
            checkFields(entry, found);
            if (berth != null && !address(entry).equals(address(berth))) {
                found.add(warning(
                        "reaches Berth otherwise than the entry for device pods, and the scheduler does not report it if that fails",
                        "Give both the same urlPrefix, enableHTTPS and tlsConfig."));
            }
        }
        return Finding.orOk(
                found, CHECK, "Berth scores pods without devices, and they are still placed while it is down");
    }

    private static void checkFields(JsonNode entry, List<Finding> found) {
        found.addAll(Finding.problem(
                        CHECK,
                        "the entry for pods without devices must only prioritize, or Berth's outage can stop them, but it has",
                        "Remove these from it.")
                .ifAny(Stream.of("filterVerb", "bindVerb", "preemptVerb")
                        .filter(verb -> !Json.text(entry.path(verb)).isEmpty())
                        .toList()));
        if (!entry.path("managedResources").isEmpty()) {
            found.add(warning("has managedResources, so it is not called for them", "Remove its managedResources."));
        }
        if (SchedulerSettingsCheck.seconds(Json.text(entry.path("httpTimeout"))) > LONGEST_TIMEOUT_SECONDS) {
            found.add(warning(
                    "has a long timeout, which every pod waits out in turn if Berth hangs",
                    "Set its httpTimeout: " + SchedulerConfig.CPU_PODS_TIMEOUT + "."));
        }
        if (entry.path("weight").asInt(1) > 1) {
            found.add(warning(
                    "has a weight above 1, so it can override their preferred affinity and spread",
                    "Set its weight: 1."));
        }
        if (!entry.path("nodeCacheCapable").asBoolean(false)) {
            found.add(warning(
                    "sends whole Node objects for every pod, which is slow", "Set its nodeCacheCapable: true."));
        }
    }

    private static List<Object> address(JsonNode entry) {
        return List.of(
                Json.text(entry.path("urlPrefix")).replaceAll("/+$", ""),
                entry.path("enableHTTPS").asBoolean(false),
                entry.path("tlsConfig"));
    }

    private static Finding warning(String fault, String remedy) {
        return Finding.warning(CHECK, "the entry for pods without devices " + fault, remedy);
    }
}
