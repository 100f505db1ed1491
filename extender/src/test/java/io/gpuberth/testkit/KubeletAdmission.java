package io.gpuberth.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * What a kubelet does when a bound pod arrives: it asks the plugins for each container's devices. This records what
 * each pod really got, which tests compare with what Berth promised. It has no threads and no clock, so a simulation can
 * drive it too. Calls for different nodes may overlap.
 */
public final class KubeletAdmission {
    private final List<Map.Entry<String, PluginModel>> plugins = List.of(
            Map.entry(Keys.GPU_MEM, new GpusharePluginModel()),
            Map.entry(Keys.NVIDIA, new NvidiaPluginModel()),
            Map.entry(Keys.BIREN, new BirenPluginModel(Keys.BIREN)),
            Map.entry(Keys.BIREN_HALF, new BirenPluginModel(Keys.BIREN_HALF)),
            Map.entry(Keys.BIREN_QUARTER, new BirenPluginModel(Keys.BIREN_QUARTER)));
    private final PluginApi api;
    private final Map<String, AdmittedPod> admittedByUid = new HashMap<>();
    private final List<String> problems = new CopyOnWriteArrayList<>();
    private final Set<PluginInstance> deadPlugins = ConcurrentHashMap.newKeySet();
    private volatile Consumer<Duration> pace = time -> {};

    private record PluginInstance(String node, String resource) {}

    private static final class PluginDown extends PluginModel.NoDevice {
        private static final long serialVersionUID = 1;

        PluginDown(PluginInstance plugin) {
            super(plugin + " is down");
        }
    }

    private record AdmittedPod(
            String node, Map<String, List<GivenDevice>> byContainer, Map<String, GivenDevice.Amount> peak) {}

    public KubeletAdmission(PluginApi api) {
        this.api = api;
    }

    /**
     * The order in which a kubelet admits pods that arrived together: by creation time in whole seconds. Ties are
     * undefined there, so here the last to arrive goes first, which is the awkward case.
     */
    public static List<JsonNode> inOrder(List<JsonNode> arrivals) {
        var pods = new ArrayList<>(arrivals);
        Collections.reverse(pods);
        pods.sort(Comparator.comparing(
                pod -> pod.at("/metadata/creationTimestamp").asString("")));
        return pods;
    }

    /** From now on the plugins are as slow as the real ones in a burst, and spend that time in {@code wait}. */
    public void setPace(Consumer<Duration> wait) {
        pace = wait;
    }

    /** The node's plugins die. Allocatable stays as it was, so each device pod that arrives there fails. */
    public void stopPlugins(String node) {
        plugins.forEach(plugin -> deadPlugins.add(new PluginInstance(node, plugin.getKey())));
    }

    /** Starts the node's plugins that were stopped or have crashed. */
    public void startPlugins(String node) {
        deadPlugins.removeIf(instance -> instance.node.equals(node));
    }

    /**
     * Calls the plugins for each container, and notes a missing, wrong or overfilled device among the problems.
     *
     * <p>Call it even for a pod that has been deleted meanwhile, as a kubelet does. What such a pod gets is no problem,
     * since it never runs. What it costs others is: it may use up their devices, or crash the plugin.
     *
     * @param pod as its Binding left it
     * @return false if the kubelet would fail the pod. With a plugin that is down, that is not among the problems.
     */
    public boolean admit(JsonNode pod) {
        var given = new LinkedHashMap<String, List<GivenDevice>>();
        var mistakes = new ArrayList<String>();
        List<JsonNode> containers = Manifests.containers(pod);
        boolean admitted = false;
        try {
            for (int position = 0; position < containers.size(); position++) {
                List<GivenDevice> shares = allocate(pod, position, mistakes);
                if (!shares.isEmpty()) {
                    given.put(containers.get(position).path("name").asString(), shares);
                }
            }
            hold(pod, given, mistakes);
            admitted = true;
        } catch (PluginDown expected) {
            // No scheduler can foresee it.
        } catch (PluginModel.Crash e) {
            addProblem(pod, "got no device, and crashed the plugin: " + e.getMessage());
        } catch (PluginModel.NoDevice e) {
            mistakes.add("got no device: " + e.getMessage());
        }
        if (!mistakes.isEmpty()) {
            if (exists(pod)) {
                mistakes.forEach(mistake -> addProblem(pod, mistake));
            } else {
                release(Manifests.uid(pod));
            }
        }
        return admitted;
    }

    /** The pod is gone or finished. */
    public synchronized void release(String uid) {
        admittedByUid.remove(uid);
    }

    /** By container, what an admitted pod holds. */
    public synchronized Optional<Map<String, List<GivenDevice>>> given(String uid) {
        return Optional.ofNullable(admittedByUid.get(uid)).map(AdmittedPod::byContainer);
    }

    /** Every missing, wrong or overfilled device so far, one sentence each. */
    public List<String> problems() {
        return List.copyOf(problems);
    }

    private List<GivenDevice> allocate(JsonNode pod, int position, List<String> mistakes) throws PluginModel.NoDevice {
        JsonNode container = Manifests.containers(pod).get(position);
        var all = new ArrayList<GivenDevice>();
        for (var plugin : plugins) {
            long count = Manifests.limit(container, plugin.getKey());
            if (count == 0) {
                continue;
            }
            List<GivenDevice> shares =
                    call(new PluginInstance(Manifests.nodeName(pod), plugin.getKey()), plugin.getValue(), count);
            List<String> got = shares.stream().map(GivenDevice::device).toList();
            List<String> promised = plugin.getValue().promised(pod, position);
            if (!got.equals(promised) || Set.copyOf(got).size() < got.size()) {
                mistakes.add("was promised " + promised + " for container " + position + " and got " + got);
            }
            long memory = plugin.getKey().equals(Keys.NVIDIA) ? Manifests.limit(container, Keys.NVIDIA_MEMORY) : 0;
            if (memory > 0 && shares.stream().anyMatch(share -> share.amount().memory() != memory)) {
                mistakes.add("asked for " + memory + " MiB in container " + position + " and got " + shares);
            }
            all.addAll(shares);
        }
        return all;
    }

    private List<GivenDevice> call(PluginInstance instance, PluginModel plugin, long count)
            throws PluginModel.NoDevice {
        if (deadPlugins.contains(instance)) {
            throw new PluginDown(instance);
        }
        var paced = new PacedPluginApi(api, () -> pace.accept(plugin.pace()));
        JsonNode node = paced.node(instance.node).orElseThrow(() -> new PluginModel.NoDevice("the node is gone"));
        try {
            return plugin.allocate(paced, node, count);
        } catch (PluginModel.Crash e) {
            deadPlugins.add(instance);
            throw e;
        }
    }

    private boolean exists(JsonNode pod) {
        return api.pod(Manifests.namespace(pod), Manifests.name(pod))
                .filter(now -> Manifests.uid(now).equals(Manifests.uid(pod)))
                .isPresent();
    }

    private synchronized void hold(JsonNode pod, Map<String, List<GivenDevice>> given, List<String> mistakes) {
        var admitted = new AdmittedPod(Manifests.nodeName(pod), given, peak(pod, given));
        admittedByUid.put(Manifests.uid(pod), admitted);
        given.values().stream().flatMap(List::stream).distinct().forEach(share -> {
            GivenDevice.Amount used = admittedByUid.values().stream()
                    .filter(each -> each.node.equals(admitted.node))
                    .map(each -> each.peak.getOrDefault(share.device(), GivenDevice.Amount.NONE))
                    .reduce(GivenDevice.Amount.NONE, GivenDevice.Amount::plus);
            if (used.exceeds(share.capacity())) {
                mistakes.add("overfills device " + share.device() + ": " + used + " of " + share.capacity());
            }
        });
    }

    /**
     * By device, the most that the pod uses at once. A plain init container ends before the next one starts, but its
     * share is never free for other pods: it runs again, with its devices, if the pod's sandbox dies.
     */
    private static Map<String, GivenDevice.Amount> peak(JsonNode pod, Map<String, List<GivenDevice>> given) {
        var peak = new HashMap<String, GivenDevice.Amount>();
        var lasting = new HashMap<String, GivenDevice.Amount>();
        List<JsonNode> containers = Manifests.containers(pod);
        for (int position = 0; position < containers.size(); position++) {
            JsonNode container = containers.get(position);
            boolean ends = position < pod.at("/spec/initContainers").size()
                    && !container.path("restartPolicy").asString("").equals("Always");
            Map<String, GivenDevice.Amount> running = ends ? new HashMap<>(lasting) : lasting;
            for (GivenDevice share : given.getOrDefault(container.path("name").asString(), List.of())) {
                peak.merge(
                        share.device(),
                        running.merge(share.device(), share.amount(), GivenDevice.Amount::plus),
                        GivenDevice.Amount::max);
            }
        }
        return peak;
    }

    private void addProblem(JsonNode pod, String what) {
        problems.add(
                Manifests.namespace(pod) + "/" + Manifests.name(pod) + " on " + Manifests.nodeName(pod) + " " + what);
    }
}
