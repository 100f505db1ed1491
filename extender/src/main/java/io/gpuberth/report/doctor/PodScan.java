package io.gpuberth.report.doctor;

import io.gpuberth.admission.ManifestWarnings;
import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WaitingFacts;
import io.gpuberth.report.Installation;
import io.gpuberth.report.SchedulerSigns;
import io.gpuberth.report.doctor.OtherSchedulerHook.OtherScheduler;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What the checks need of pods but the cache does not keep, gathered while the pods are listed. */
public final class PodScan implements Consumer<JsonNode> {

    /** RFC 3339 times as the API server writes them, which sort as text. */
    record PodHistory(String created, String scheduled, boolean ignored, boolean schedulerError) {
        static final PodHistory UNKNOWN = new PodHistory("", "", false, false);
    }

    final Map<ObjectRef, List<String>> warnings = new HashMap<>();
    final List<JsonNode> berthPods = new ArrayList<>();
    final List<JsonNode> schedulerPods = new ArrayList<>();
    final Map<OtherScheduler, List<JsonNode>> otherSchedulers =
            new TreeMap<>(Comparator.comparing(OtherScheduler::name));
    private final Map<ObjectRef, PodHistory> histories = new HashMap<>();
    private final Instant now;
    private final ManifestWarnings manifestWarnings;
    private final List<OtherScheduler> sought;

    PodScan(Instant now, List<OtherScheduler> sought, ManifestWarnings manifestWarnings) {
        this.manifestWarnings = manifestWarnings;
        this.sought = sought;
        this.now = now;
    }

    @Override
    public void accept(JsonNode pod) {
        ObjectRef ref = ObjectRef.of("Pod", pod);
        WaitingFacts waiting = WaitingFacts.read(pod, UnaryOperator.identity());
        histories.put(
                ref,
                new PodHistory(
                        Json.text(pod.at("/metadata/creationTimestamp")),
                        Json.text(SchedulerSigns.condition(pod, "PodScheduled").path("lastTransitionTime")),
                        SchedulerSigns.isIgnored(waiting, now),
                        waiting.schedulerFailed()));
        if (pod.path("metadata").hasNonNull("deletionTimestamp")) {
            return;
        }
        List<String> its = manifestWarnings.of(pod);
        if (!its.isEmpty()) {
            warnings.put(ref, its);
        }
        JsonNode labels = pod.at("/metadata/labels");
        if (Json.text(labels.path(Installation.LABEL)).equals(Installation.NAME)) {
            if (containers(pod).anyMatch(each -> Json.text(each.path("name")).equals(Installation.NAME))) {
                berthPods.add(pod);
            }
            return;
        }
        String marks = Json.text(labels.path("app.kubernetes.io/component")) + " " + Json.text(labels.path("component"))
                + " "
                + containers(pod).map(each -> Json.text(each.path("image"))).collect(Collectors.joining(" "));
        Optional<OtherScheduler> other =
                sought.stream().filter(each -> marks.contains(each.mark())).findFirst();
        if (other.isPresent()) {
            otherSchedulers
                    .computeIfAbsent(other.get(), unused -> new ArrayList<>())
                    .add(pod);
        } else if (marks.contains("kube-scheduler")) {
            schedulerPods.add(pod);
        }
    }

    public boolean found(OtherScheduler scheduler) {
        return otherSchedulers.containsKey(scheduler);
    }

    PodHistory history(PodFacts pod) {
        return histories.getOrDefault(pod.ref(), PodHistory.UNKNOWN);
    }

    /** The words of every container's command line. */
    static Stream<String> arguments(JsonNode pod) {
        return containers(pod)
                .flatMap(each -> Stream.concat(
                        each.path("command").valueStream(), each.path("args").valueStream()))
                .map(Json::text);
    }

    /** Every value that the command lines give to a flag, as {@code --flag=value} or {@code --flag value}. */
    static List<String> flagValues(JsonNode pod, String flag) {
        List<String> words = arguments(pod).toList();
        List<String> values = new ArrayList<>();
        for (int at = 0; at < words.size(); at++) {
            if (words.get(at).startsWith(flag + "=")) {
                values.add(words.get(at).substring(flag.length() + 1));
            } else if (words.get(at).equals(flag) && at + 1 < words.size()) {
                values.add(words.get(at + 1));
            }
        }
        return values;
    }

    /** The values that its containers give to a variable. */
    static Stream<String> variable(JsonNode pod, String name) {
        return containers(pod)
                .flatMap(each -> each.path("env").valueStream())
                .filter(each -> Json.text(each.path("name")).equals(name))
                .map(each -> Json.text(each.path("value")));
    }

    private static Stream<JsonNode> containers(JsonNode pod) {
        return Stream.of("initContainers", "containers")
                .flatMap(list -> pod.path("spec").path(list).valueStream());
    }
}
