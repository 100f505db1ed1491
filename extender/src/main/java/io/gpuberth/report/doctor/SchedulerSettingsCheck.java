package io.gpuberth.report.doctor;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.settings.Catalog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The settings of a scheduler that make Berth unsafe, or useless. */
final class SchedulerSettingsCheck implements DoctorCheck {
    private static final String CHECK = "scheduler-settings";

    private static final Pattern GO_DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?)(ms|h|m|s)");

    @Override
    public List<Finding> run(DoctorContext context) {
        if (context.berthSchedulers().isEmpty()) {
            String unreadable = context.session().installation().unreadable();
            return List.of(Finding.skipped(
                    CHECK,
                    unreadable.isEmpty() ? "no ConfigMap holds a scheduler configuration that calls Berth" : unreadable,
                    "If it is a file on the control plane, copy it here and give --scheduler-config FILE."));
        }
        return context.berthSchedulers().stream()
                .flatMap(scheduler -> check(scheduler, context).stream())
                .toList();
    }

    private static List<Finding> check(SchedulerConfig scheduler, DoctorContext context) {
        List<Finding> found = new ArrayList<>();
        JsonNode berth = scheduler.berthExtender();
        if (berth == null) {
            found.add(problem(
                    "it has no extender for device pods, so that scheduler never calls Berth for them",
                    "Use the output of berth scheduler-config."));
        } else {
            checkVerbs(scheduler, berth, found);
            checkTuning(
                    scheduler.document(), berth, context.session().settings().get(Catalog.SCHEDULER_TIMEOUT), found);
            checkResources(berth, context.cache().vendors().resources(), found);
        }
        return Finding.orOk(
                found.stream().map(finding -> finding.in(scheduler.origin())).toList(),
                CHECK,
                scheduler.origin() + " has safe settings");
    }

    private static void checkVerbs(SchedulerConfig scheduler, JsonNode berth, List<Finding> found) {
        if (berth.path("ignorable").asBoolean(false)) {
            found.add(problem(
                    "the extender is ignorable, so a pod that Berth refuses or misses is bound with no device chosen",
                    "Set ignorable: false."));
        }
        if (!has(berth, "filter")) {
            found.add(problem(
                    "Berth's filter is not called, so pods are sent to nodes where no device has room",
                    "Set filterVerb: filter."));
        }
        if (!has(berth, "bind")) {
            found.add(problem(
                    "Berth does not bind, so no device is chosen and the plugin fails the pod", "Set bindVerb: bind."));
        }
        if (!has(berth, "prioritize")) {
            found.add(warning(
                    "Berth's prioritize is not called, so no policy ranks the nodes",
                    "Set prioritizeVerb: prioritize and weight: 1."));
        }
        if (!has(berth, "preempt")) {
            found.add(warning(
                    "Berth's preempt is not called, so evictions may free nothing on any one device",
                    "Set preemptVerb: preempt."));
        }
        scheduler
                .otherExtenders()
                .filter(other -> !Json.text(other.path("bindVerb")).isEmpty())
                .forEach(other -> found.add(problem(
                        "the extender at " + Text.quote(Json.text(other.path("urlPrefix")))
                                + " binds too, and only one may",
                        "Remove that extender, or run Berth behind a second scheduler.")));
    }

    private static void checkTuning(JsonNode config, JsonNode berth, Duration timeout, List<Finding> found) {
        int everywhere = config.path("percentageOfNodesToScore").asInt(0);
        boolean samples = config.path("profiles").isEmpty()
                ? everywhere < 100
                : config.path("profiles")
                        .valueStream()
                        .anyMatch(each -> each.path("percentageOfNodesToScore").asInt(everywhere) < 100);
        if (samples) {
            found.add(warning(
                    "above 100 nodes Berth sees only a sample, so a pod can wait although a node has room",
                    "Set percentageOfNodesToScore: 100."));
        }
        if (!berth.path("nodeCacheCapable").asBoolean(false)) {
            found.add(warning("every call carries whole Node objects, which is slow", "Set nodeCacheCapable: true."));
        }
        if (berth.path("weight").asInt(1) > 1) {
            found.add(
                    warning("with a weight above 1, packing can override pods' preferred affinity", "Set weight: 1."));
        }
        String stated = Json.text(berth.path("httpTimeout"));
        if (seconds(stated) < timeout.toSeconds()) {
            found.add(problem(
                    "the scheduler gives up on a call after " + (stated.isEmpty() ? "5s" : Text.line(stated, 20))
                            + ", while a bind may go on for " + timeout.toSeconds() + "s",
                    "Set httpTimeout: " + timeout.toSeconds()
                            + "s, or give Berth the same value as scheduler-timeout."));
        }
    }

    private static void checkResources(JsonNode berth, List<ManagedResource> resources, List<Finding> found) {
        Map<String, Boolean> ignored = new HashMap<>();
        berth.path("managedResources")
                .forEach(each -> ignored.put(
                        Json.text(each.path("name")),
                        each.path("ignoredByScheduler").asBoolean(false)));
        String remedy = "Take managedResources from berth scheduler-config.";
        if (ignored.isEmpty()) {
            found.add(problem(
                    "managedResources is empty, so every pod waits for Berth, and none is placed while it is down",
                    remedy));
            return;
        }
        List<String> unlisted = new ArrayList<>();
        List<String> neverFree = new ArrayList<>();
        List<String> neverPreempted = new ArrayList<>();
        for (ManagedResource resource : resources) {
            boolean advertised = resource.role() == ManagedResource.Role.ADVERTISED;
            boolean isIgnored = ignored.getOrDefault(resource.name(), false);
            if (advertised && !ignored.containsKey(resource.name())) {
                unlisted.add(resource.name());
            } else if (advertised && isIgnored) {
                neverPreempted.add(resource.name());
            } else if (!advertised && !isIgnored && ignored.containsKey(resource.pool())) {
                neverFree.add(resource.name());
            }
        }
        found.addAll(warning("Berth is not called for pods that ask only for", remedy)
                .ifAny(unlisted));
        String pending =
                "pods stay Pending if they ask for these, which no node advertises and ignoredByScheduler does not cover";
        found.addAll(problem(pending, remedy).ifAny(neverFree));
        found.addAll(warning("ignoredByScheduler stops preemption for", remedy).ifAny(neverPreempted));
    }

    /** Of a Go duration. Empty text or 0 stands for the scheduler's default. */
    static double seconds(String duration) {
        double sum = 0;
        for (Matcher part = GO_DURATION.matcher(duration); part.find(); ) {
            sum += Double.parseDouble(part.group(1))
                    * switch (part.group(2)) {
                        case "h" -> 3_600;
                        case "m" -> 60;
                        case "s" -> 1;
                        default -> 0.001;
                    };
        }
        return sum == 0 ? 5 : sum;
    }

    private static boolean has(JsonNode extender, String verb) {
        return Json.text(extender.path(verb + "Verb")).equals(verb);
    }

    private static Finding problem(String message, String remedy) {
        return Finding.problem(CHECK, message, remedy);
    }

    private static Finding warning(String message, String remedy) {
        return Finding.warning(CHECK, message, remedy);
    }
}
