package io.gpuberth.kube;

/**
 * A set of objects to watch.
 *
 * @param namespace empty for all
 * @param namePrefix other objects are not kept
 * @param optional a cluster that lacks the kind, or forbids reading it, counts as having none
 */
public record WatchSource(
        String apiVersion,
        String kind,
        String plural,
        String namespace,
        String namePrefix,
        String fieldSelector,
        boolean optional) {

    /**
     * All in one watch, because bind relies on its order. Finished pods hold nothing, but may show a failed admission or
     * carry the finalizer.
     */
    public static final WatchSource PODS = new WatchSource("v1", "Pod", "pods", "", "", "", false);

    public static final WatchSource NODES = new WatchSource("v1", "Node", "nodes", "", "", "", false);
    public static final WatchSource QUOTAS =
            new WatchSource("v1", "ResourceQuota", "resourcequotas", "", "", "", false);
    public static final WatchSource BUDGETS =
            new WatchSource("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", "", "", "", false);

    public static WatchSource configMaps(String namespace, String namePrefix, boolean optional) {
        return new WatchSource("v1", "ConfigMap", "configmaps", namespace, namePrefix, "", optional);
    }

    public String path() {
        String group = apiVersion.contains("/") ? "/apis/" : "/api/";
        return group + apiVersion + (namespace.isEmpty() ? "" : "/namespaces/" + namespace) + "/" + plural;
    }

    /** Names it in metrics and messages. */
    public String label() {
        return namespace.isEmpty() ? plural : plural + "/" + namespace;
    }
}
