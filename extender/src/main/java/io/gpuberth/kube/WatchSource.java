package io.gpuberth.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Locale;

/**
 * A set of objects to list or watch.
 *
 * @param namespace empty for all
 * @param namePrefix other objects are not kept
 * @param optional a cluster that lacks the kind, or forbids reading it, counts as having none
 */
public record WatchSource(
        String apiVersion,
        String kind,
        String namespace,
        String namePrefix,
        String fieldSelector,
        String labelSelector,
        boolean optional) {

    /**
     * All in one watch, because bind relies on its order. Finished pods hold nothing, but may show a failed admission or
     * carry the finalizer.
     */
    public static final WatchSource PODS = of("Pod", "");

    public static final WatchSource NODES = of("Node", "");
    public static final WatchSource QUOTAS = of("ResourceQuota", "");
    public static final WatchSource BUDGETS = of("PodDisruptionBudget", "");

    public static final WatchSource VOLUME_CLAIMS = ifPresent("v1", "PersistentVolumeClaim");
    public static final WatchSource DEVICE_CLASSES = ifPresent("resource.k8s.io/v1", "DeviceClass");
    public static final WatchSource RESOURCE_SLICES = ifPresent("resource.k8s.io/v1", "ResourceSlice");

    public static WatchSource configMaps(String namespace, String namePrefix, boolean optional) {
        return new WatchSource("v1", "ConfigMap", namespace, namePrefix, "", "", optional);
    }

    /** The objects of a built-in kind in one namespace, or in all for an empty one. */
    public static WatchSource of(String kind, String namespace) {
        return new ObjectRef(kind, namespace, "").source();
    }

    /** All objects of a kind that the cluster may lack. */
    public static WatchSource ifPresent(String apiVersion, String kind) {
        return new WatchSource(apiVersion, kind, "", "", "", "", true);
    }

    public WatchSource withFields(String selector) {
        return new WatchSource(apiVersion, kind, namespace, namePrefix, selector, labelSelector, optional);
    }

    public WatchSource withLabels(String selector) {
        return new WatchSource(apiVersion, kind, namespace, namePrefix, fieldSelector, selector, optional);
    }

    /** The path with the selectors. More parameters may follow after an {@code &}. */
    public String query() {
        return path() + "?fieldSelector=" + URLEncoder.encode(fieldSelector, UTF_8)
                + (labelSelector.isEmpty() ? "" : "&labelSelector=" + URLEncoder.encode(labelSelector, UTF_8));
    }

    /** Right for every kind that Berth reads. */
    public String plural() {
        return kind.toLowerCase(Locale.ROOT) + (kind.endsWith("s") ? "es" : "s");
    }

    public String path() {
        String group = apiVersion.contains("/") ? "/apis/" : "/api/";
        return group + apiVersion + (namespace.isEmpty() ? "" : "/namespaces/" + namespace) + "/" + plural();
    }

    /** Names it in metrics and messages. */
    public String label() {
        return namespace.isEmpty() ? plural() : plural() + "/" + namespace;
    }
}
