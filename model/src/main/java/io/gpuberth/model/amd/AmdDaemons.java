package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** AMD's own pods on a node: its device plugin, its labeller and DCM. */
public final class AmdDaemons {
    private static final Pattern OF_AMD = Pattern.compile("rocm|(?<![a-z])amd(?!64)");

    private AmdDaemons() {}

    /** They have no common label, but each way of installing them names them alike. The key is namespace/name. */
    public static Tenant.Kind kind(String key, List<String> images) {
        String names = key + " " + String.join(" ", images);
        if (isManager(key, images)) {
            return Tenant.Kind.MANAGER;
        }
        if (!OF_AMD.matcher(names).find() || names.contains("nvidia")) {
            return Tenant.Kind.DAEMON;
        }
        // The labeller's image is a tag of the plugin's.
        if (names.contains("labeller")) {
            return Tenant.Kind.LABELLER;
        }
        if (names.contains("device-plugin")) {
            return Tenant.Kind.PLUGIN;
        }
        return names.contains("config-manager") ? Tenant.Kind.MANAGER : Tenant.Kind.DAEMON;
    }

    /** Whether a pod has DCM's full name, which tells it under any owner and from any registry. */
    public static boolean isManager(String key, List<String> images) {
        return (key.substring(key.indexOf('/') + 1) + " " + String.join(" ", images)).contains("device-config-manager");
    }

    /** What may go wrong in a repartition, going by the pods on the node. {@link DcmPreflight} judges those of DCM. */
    public static List<String> cautions(List<Tenant> tenants) {
        List<String> cautions = new ArrayList<>();
        for (Tenant pod : tenants) {
            if (pod.mustRestart() && pod.tolerant()) {
                cautions.add(pod.key() + " tolerates the taint, so it will not restart; delete it once DCM is done");
            }
        }
        return cautions;
    }
}
