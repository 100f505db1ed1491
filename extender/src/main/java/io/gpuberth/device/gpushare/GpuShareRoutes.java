package io.gpuberth.device.gpushare;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Pool;
import io.gpuberth.report.RouteHook;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The gpushare extender's read-only routes, in its own JSON, for the tools that were written against it. */
public record GpuShareRoutes(String version) implements RouteHook {
    /** That extender's verbs lie under it too. */
    public static final String PREFIX = "/gpushare-scheduler";

    @Override
    public void addRoutes(ClusterCache cache, RoutesConfig routes) {
        routes.get("/version", context -> context.result(version));
        routes.get(PREFIX + "/version", context -> context.result(version));
        routes.get(PREFIX + "/inspect", context -> inspect(cache, context, cache.views(), ""));
        routes.get(PREFIX + "/inspect/{node}", context -> {
            NodeView node = cache.view(context.pathParam("node"));
            inspect(
                    cache,
                    context,
                    Stream.ofNullable(node).toList(),
                    node == null ? "node " + Text.quote(context.pathParam("node")) + " not found" : "");
        });
    }

    private static void inspect(ClusterCache cache, Context context, List<NodeView> views, String notFound) {
        ObjectNode reply = Json.object();
        ArrayNode nodes = reply.putArray("nodes");
        String error = cache.watches().unready().orElse(notFound);
        if (!error.isEmpty()) {
            reply.put("error", error);
        }
        for (NodeView view : views) {
            Pool pool = view.bound().pool(GpuShareVendor.MEMORY);
            if (pool != null) {
                describe(view, pool, nodes.addObject());
            }
        }
        context.json(reply.toString());
    }

    private static void describe(NodeView view, Pool pool, ObjectNode node) {
        node.put("name", view.name())
                .put("totalGPU", view.facts().capacity(GpuShareVendor.MEMORY))
                .put("usedGPU", pool.loads().stream().mapToLong(Load::memory).sum());
        ArrayNode cards = node.putArray("devs");
        for (int i = 0; i < pool.devices().size(); i++) {
            Device device = pool.devices().get(i);
            ArrayNode pods = cards.addObject()
                    .put("id", i)
                    .put("totalGPU", device.capacity().memory())
                    .put("usedGPU", pool.loads().get(i).memory())
                    .putArray("pods");
            view.podsOn(pool, device)
                    .forEach((pod, load) -> pods.addObject()
                            .put("name", pod.facts().name())
                            .put("namespace", pod.facts().namespace())
                            .put("usedGPU", load.memory()));
        }
    }
}
