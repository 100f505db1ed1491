package io.gpuberth.report;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.scheduler.extender.Verbs;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One KubeSchedulerConfiguration.
 *
 * @param berthExtender the extender that is taken to be Berth
 */
public record SchedulerConfig(
        String origin, JsonNode document, @Nullable JsonNode berthExtender) {
    public static final String SPREAD_PLUGIN = "PodTopologySpread";

    public static final String CPU_PODS_TIMEOUT = "250ms";

    private static final String KIND = "KubeSchedulerConfiguration";

    public static SchedulerConfig read(Path file) {
        return YamlFile.read(file).stream()
                .filter(SchedulerConfig::isConfig)
                .map(config -> of(file.toString(), config, true))
                .findFirst()
                .orElseThrow(() -> new BadInput(file + ": holds no " + KIND));
    }

    /** {@code meantForBerth} says that it calls Berth even if no URL shows it. */
    public static Stream<SchedulerConfig> in(JsonNode configMap, boolean meantForBerth) {
        String origin = "ConfigMap " + ObjectRef.of("ConfigMap", configMap).key();
        return configMap
                .path("data")
                .valueStream()
                .map(Json::text)
                .filter(text -> text.contains(KIND))
                .flatMap(SchedulerConfig::documents)
                .filter(SchedulerConfig::isConfig)
                .map(config -> of(origin, config, meantForBerth));
    }

    public Set<String> names() {
        Set<String> names = new TreeSet<>();
        document.path("profiles").forEach(profile -> names.add(Json.text(profile.path("schedulerName"))));
        if (names.remove("") || names.isEmpty()) {
            names.add(PodSpec.DEFAULT_SCHEDULER);
        }
        return names;
    }

    /** The Lease that its leader renews, unless it elects none. */
    public Optional<ObjectRef> lease() {
        JsonNode election = document.path("leaderElection");
        String namespace = Json.text(election.path("resourceNamespace"));
        String name = Json.text(election.path("resourceName"));
        return election.path("leaderElect").asBoolean(true)
                ? Optional.of(new ObjectRef(
                        "Lease",
                        namespace.isEmpty() ? "kube-system" : namespace,
                        name.isEmpty() ? "kube-scheduler" : name))
                : Optional.empty();
    }

    public Stream<JsonNode> otherExtenders() {
        return document.path("extenders")
                .valueStream()
                .filter(each -> !each.equals(berthExtender) && !scoresCpuPods(each));
    }

    /** Berth's further entries, through which it scores pods without devices. */
    public Stream<JsonNode> cpuPodExtenders() {
        return document.path("extenders").valueStream().filter(SchedulerConfig::scoresCpuPods);
    }

    public static Stream<String> managedBy(JsonNode extender) {
        return extender.path("managedResources").valueStream().map(each -> Json.text(each.path("name")));
    }

    private static SchedulerConfig of(String origin, JsonNode config, boolean meantForBerth) {
        List<JsonNode> extenders = config.path("extenders")
                .valueStream()
                .filter(each -> !scoresCpuPods(each))
                .toList();
        Optional<JsonNode> berth = extenders.stream()
                .filter(each -> Json.text(each.path("urlPrefix")).matches("(?s).*(berth|:8765\\b).*"))
                .findFirst()
                .or(() -> extenders.stream().filter(each -> meantForBerth).findFirst());
        return new SchedulerConfig(origin, config, berth.orElse(null));
    }

    private static boolean scoresCpuPods(JsonNode extender) {
        return Json.text(extender.path("prioritizeVerb")).equals(Verbs.PRIORITIZE_CPU_PODS);
    }

    private static boolean isConfig(JsonNode document) {
        return Json.text(document.path("kind")).equals(KIND);
    }

    private static Stream<JsonNode> documents(String text) {
        try {
            return YamlFile.parse(text).stream();
        } catch (BadInput notAConfiguration) {
            return Stream.empty();
        }
    }
}
