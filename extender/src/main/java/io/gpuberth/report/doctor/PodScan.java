package io.gpuberth.report.doctor;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Installation;
import io.gpuberth.report.SchedulerSigns;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What the checks need of whole pods, gathered as a list goes by. */
public final class PodScan implements Consumer<JsonNode> {
    /** {@code sure} is false for a general scheduler that may be leaving GPUs alone. */
    record Rival(String name, boolean sure) {}

    /** RFC 3339 times as the API server writes them, which sort as text. */
    record PodHistory(String created, String scheduled, boolean ignored, boolean schedulerError) {
        static final PodHistory UNKNOWN = new PodHistory("", "", false, false);
    }

    private static final Map<String, Rival> RIVALS = Map.of(
            "hami-scheduler", new Rival("HAMi's scheduler", true),
            "gpushare-schd-extender", new Rival("the gpushare extender", true),
            "vc-scheduler", new Rival("Volcano", false),
            "kai-scheduler/scheduler", new Rival("KAI Scheduler", false),
            "koord-scheduler", new Rival("Koordinator", false));

    final List<JsonNode> berthPods = new ArrayList<>();
    final List<JsonNode> schedulerPods = new ArrayList<>();
    final Map<Rival, List<String>> rivals = new TreeMap<>(Comparator.comparing(Rival::name));
    private final Map<ObjectRef, PodHistory> histories = new HashMap<>();
    private final Instant now;

    public PodScan(Instant now) {
        this.now = now;
    }

    @Override
    public void accept(JsonNode pod) {
        ObjectRef ref = ObjectRef.of("Pod", pod);
        histories.put(
                ref,
                new PodHistory(
                        Json.text(pod.at("/metadata/creationTimestamp")),
                        Json.text(condition(pod, "PodScheduled").path("lastTransitionTime")),
                        SchedulerSigns.isIgnored(pod, now),
                        SchedulerSigns.endedInError(pod)));
        if (pod.path("metadata").hasNonNull("deletionTimestamp")) {
            return;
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
        Optional<String> rival =
                RIVALS.keySet().stream().filter(marks::contains).sorted().findFirst();
        if (rival.isPresent()) {
            rivals.computeIfAbsent(requireNonNull(RIVALS.get(rival.get())), unused -> new ArrayList<>())
                    .add(ref.key());
        } else if (marks.contains("kube-scheduler")) {
            schedulerPods.add(pod);
        }
    }

    PodHistory history(PodFacts pod) {
        return histories.getOrDefault(pod.ref(), PodHistory.UNKNOWN);
    }

    static JsonNode condition(JsonNode pod, String type) {
        return pod.at("/status/conditions")
                .valueStream()
                .filter(each -> Json.text(each.path("type")).equals(type))
                .findFirst()
                .orElseGet(Json.MAPPER::missingNode);
    }

    /** The words of every container's command line. */
    static Stream<String> arguments(JsonNode pod) {
        return containers(pod)
                .flatMap(each -> Stream.concat(
                        each.path("command").valueStream(), each.path("args").valueStream()))
                .map(Json::text);
    }

    private static Stream<JsonNode> containers(JsonNode pod) {
        return Stream.of("initContainers", "containers")
                .flatMap(list -> pod.path("spec").path(list).valueStream());
    }
}
