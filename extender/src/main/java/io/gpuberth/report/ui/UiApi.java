package io.gpuberth.report.ui;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.Cluster;
import io.gpuberth.kube.EventLoop;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.explain.Explainer;
import io.gpuberth.report.explain.PendingPod;
import io.gpuberth.report.inspect.NodeReports;
import io.gpuberth.report.usage.NamespaceUsage;
import io.gpuberth.report.usage.NamespaceUsages;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.evaluate.NodeEvaluator;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** The routes that openapi.json describes. Lists are filtered and paged here, so the page stays light at any size. */
final class UiApi {
    static final String ROOT = "/ui/api/" + ItemList.API_VERSION;

    private static final int DEFAULT_LIMIT = 50;
    private static final int MAX_LIMIT = 500;
    private static final int NODES_EXPLAINED = 10;

    private static final Duration READ_TIMEOUT = Duration.ofSeconds(5);

    /** No such node need exist: "not found" is an answer too. */
    private static final ObjectRef PROBED = ObjectRef.node("berth-page-probe");

    private record ViewStatus(String apiVersion, String stale) {}

    private final ApiServerProbe probe;
    private final Cluster cluster;
    private final ClusterCache cache;
    private final NodeReports reports;
    private final EventLoop loop;
    private final boolean preemption;

    /** Not the verbs' evaluator, so that a page cannot push their cached results out. */
    private final NodeEvaluator evaluator;

    /** However many pages are open, they take one core at most from the verbs. */
    private final Object oneAtATime = new Object();

    /** Revisions start again with each process, and differ between replicas. */
    private final String epoch = UUID.randomUUID().toString();

    UiApi(Cluster cluster, ClusterCache cache, EventLoop loop, boolean preemption) {
        this.preemption = preemption;
        this.cluster = cluster;
        this.cache = cache;
        this.reports = new NodeReports(cache);
        this.loop = loop;
        this.probe = new ApiServerProbe(() -> cluster.get(PROBED), loop::nanos);
        this.evaluator = new NodeEvaluator(cache, loop, Duration.ofDays(1));
    }

    void addTo(RoutesConfig routes) {
        routes.get(ROOT + "/status", context -> json(context, new ViewStatus(ItemList.API_VERSION, stale())));
        route(routes, "/overview", context -> Overview.of(cache, nodes(PageFilter.NONE), stale()));
        route(
                routes,
                "/map",
                context -> ItemList.of(nodes(filter(context)).stream()
                        .map(node -> NodeCell.of(node, cache))
                        .toList()));
        route(routes, "/nodes", context -> {
            List<NodeView> nodes = nodes(filter(context));
            return ItemList.of(
                    nodes.size(),
                    page(nodes, context).stream()
                            .map(node -> reports.of(node, ""))
                            .toList());
        });
        route(routes, "/nodes/{name}", context -> {
            NodeView node = cache.view(context.pathParam("name"));
            if (node == null) {
                String name = context.pathParam("name");
                throw new ApiException(
                        404,
                        ObjectRef.node(name)
                                + (cache.isOutside(name) ? " is outside Berth's node-selector" : " was not found"));
            }
            return reports.of(node, "");
        });
        route(routes, "/pending", context -> {
            PageFilter filter = filter(context);
            List<PodInfo> pods = PendingPod.pods(cache).stream()
                    .filter(pod -> filter.takes(pod, cache.vendors()))
                    .toList();
            return ItemList.of(pods.size(), PendingPod.describe(page(pods, context), cache, explainer()));
        });
        route(routes, "/namespaces", context -> {
            List<NamespaceUsage> all = NamespaceUsages.of(cache, text(context, "namespace"));
            return ItemList.of(all.size(), page(all, context));
        });
        routes.get(ROOT + "/pods/{namespace}/{name}/explanation", this::explain);
    }

    /** Remedies are tried on the manifest, which the cache does not keep. */
    private void explain(Context context) {
        ObjectRef ref = ObjectRef.pod(context.pathParam("namespace"), context.pathParam("name"));
        PodInfo known = cache.pod(ref);
        if (known == null || !known.managed()) {
            throw new ApiException(404, ref + " is not a live pod that asks for devices");
        }
        JsonNode pod =
                ApiException.await(cluster.get(ref).copy().orTimeout(READ_TIMEOUT.toSeconds(), TimeUnit.SECONDS));
        send(context, unused -> explainer().explain(pod, cache.allViews(), NODES_EXPLAINED));
    }

    private Explainer explainer() {
        return new Explainer(cache, evaluator, Set.of(), loop.now(), preemption);
    }

    private void route(RoutesConfig routes, String path, Function<Context, Object> answer) {
        routes.get(ROOT + path, context -> {
            String tag = '"' + epoch + "-" + cache.revision() + "-" + stale().hashCode() + '"';
            if (tag.equals(context.header("If-None-Match"))) {
                context.status(304);
            } else {
                send(context, answer);
                context.header("ETag", tag);
            }
        });
    }

    private void send(Context context, Function<Context, Object> answer) {
        Object body;
        synchronized (oneAtATime) {
            body = answer.apply(context);
        }
        json(context, body);
    }

    private static void json(Context context, Object body) {
        context.contentType("application/json").result(Json.MAPPER.writeValueAsBytes(body));
    }

    private String stale() {
        return cache.watches().unready().orElseGet(probe::fault);
    }

    private List<NodeView> nodes(PageFilter filter) {
        return cache.views().stream()
                .filter(node -> filter.takes(node, cache) && reports.hasDevices(node))
                .toList();
    }

    private static PageFilter filter(Context context) {
        String trouble = text(context, "trouble");
        if (!Set.of("", "true", "false").contains(trouble)) {
            throw new BadInput("trouble: " + Text.quote(trouble) + " is not true or false");
        }
        return new PageFilter(
                text(context, "search"), text(context, "vendor"), text(context, "namespace"), trouble.equals("true"));
    }

    private static <T> List<T> page(List<T> all, Context context) {
        return all.stream()
                .skip(number(context, "offset", 0, 999_999_999))
                .limit(number(context, "limit", DEFAULT_LIMIT, MAX_LIMIT))
                .toList();
    }

    private static int number(Context context, String name, int fallback, int most) {
        String text = text(context, name);
        if (text.isEmpty()) {
            return fallback;
        }
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) > most) {
            throw new BadInput(name + ": " + Text.quote(text) + " is not a whole number from 0 to " + most);
        }
        return Integer.parseInt(text);
    }

    private static String text(Context context, String name) {
        return Objects.requireNonNullElse(context.queryParam(name), "");
    }
}
