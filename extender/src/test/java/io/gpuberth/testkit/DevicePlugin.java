package io.gpuberth.testkit;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** A plugin model that serves a {@link RealNode}'s kubelet, at the pace of the real plugin. */
public final class DevicePlugin {
    /** The variables that tell a container its devices, as a list with commas, and its memory on the first. */
    public static final String DEVICES = "DEVICES";

    public static final String MEMORY = "MEMORY";

    private static final Duration STATUS_LIMIT = Duration.ofMinutes(1);

    private final RealNode node;
    private final String resource;
    private final JsonNode hardware;
    private final PluginModel model;
    private final PluginApi api;
    private final List<String> refusals = new CopyOnWriteArrayList<>();
    private volatile PluginServer server;
    private volatile boolean diesAtNextCall;

    /** Publishes the resource as the fixture has it, and starts. The kubelet takes up to 10 s to report it. */
    public DevicePlugin(RealNode node, String resource, NodeFixture hardware) throws IOException {
        this.node = node;
        this.resource = resource;
        this.hardware = hardware.build();
        model = switch (resource) {
            case Keys.GPU_MEM -> new GpusharePluginModel();
            case Keys.NVIDIA -> new NvidiaPluginModel();
            default -> new BirenPluginModel(resource);
        };
        api = new PacedPluginApi(new LivePluginApi(node.api()), () -> sleep(model.pace()));
        publish(true);
        start();
    }

    /** Starts a plugin that has died. */
    public void start() throws IOException {
        server = new PluginServer(node.pluginSockets(), resource, this::allocate);
        node.closeAtEnd(server);
        server.advertise(Manifests.capacity(hardware, resource));
    }

    /** Registers again, as a plugin does when the kubelet has restarted. */
    public void restart() throws IOException {
        server.close();
        start();
    }

    public void dieAtNextCall() {
        diesAtNextCall = true;
    }

    public void awaitAllocatable() {
        awaitAllocatable(Manifests.capacity(hardware, resource));
    }

    public void awaitAllocatable(long units) {
        await("the kubelet offers " + units + " of " + resource)
                .atMost(STATUS_LIMIT)
                .pollInterval(Duration.ofMillis(200))
                .until(
                        () -> node.api().get(RealNode.PATH).at("/status/allocatable"),
                        allocatable -> allocatable.path(resource).asLong(0) == units);
    }

    /** Why the plugin had no device for a container, each time that it happened. */
    public List<String> refusals() {
        return List.copyOf(refusals);
    }

    /** Takes the cards out of the node. The plugin stays until the node ends, with nothing to serve. */
    public void withdraw() throws IOException {
        // The kubelet keeps a dead plugin's capacity for five minutes, so a living one has to report none.
        if (server.isClosed()) {
            start();
        }
        server.advertise(0);
        publish(false);
    }

    private Map<String, String> allocate(int count) throws PluginModel.NoDevice {
        if (diesAtNextCall) {
            diesAtNextCall = false;
            server.close();
            throw new PluginModel.Crash("killed");
        }
        try {
            List<GivenDevice> shares =
                    model.allocate(api, api.node(RealNode.NAME).orElseThrow(), count);
            return Map.of(
                    DEVICES, shares.stream().map(GivenDevice::device).collect(Collectors.joining(",")),
                    MEMORY, String.valueOf(shares.get(0).amount().memory()));
        } catch (PluginModel.NoDevice e) {
            refusals.add(e.getMessage());
            if (resource.equals(Keys.GPU_MEM)) {
                // This plugin lets the container start, with the reason in place of a card.
                return Map.of(DEVICES, e.getMessage(), MEMORY, String.valueOf(count));
            }
            if (e instanceof PluginModel.Crash) {
                server.close();
            }
            throw e;
        }
    }

    /** What the plugins write to the node themselves: a register, or gpushare's count of cards. */
    private void publish(boolean present) {
        var annotations = new HashMap<String, JsonNode>();
        hardware.at("/metadata/annotations").forEachEntry((key, value) -> annotations.put(key, present ? value : null));
        if (!annotations.isEmpty()) {
            node.api().patch(RealNode.PATH, Map.of("metadata", Map.of("annotations", annotations)));
        }
        if (resource.equals(Keys.GPU_MEM)) {
            var count = new HashMap<String, JsonNode>();
            count.put(Keys.GPU_COUNT, present ? hardware.at("/status/capacity").path(Keys.GPU_COUNT) : null);
            node.api()
                    .patch(
                            RealNode.PATH + "/status",
                            Map.of("status", Map.of("capacity", count, "allocatable", count)));
        }
    }

    private static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
