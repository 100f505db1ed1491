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

    /** What may go wrong in a repartition, going by the pods on the node. */
    public static List<String> cautions(List<Tenant> tenants) {
        List<String> cautions = new ArrayList<>();
        if (tenants.stream().noneMatch(pod -> pod.kind() == Tenant.Kind.MANAGER)) {
            cautions.add("no pod of DCM was recognized on the node; without one, the run can only time out");
        }
        for (Tenant pod : tenants) {
            if (pod.mustRestart() && pod.tolerant()) {
                cautions.add(pod.key() + " tolerates the taint, so it will not restart; delete it once DCM is done");
            } else if (pod.kind() == Tenant.Kind.MANAGER && !pod.tolerant()) {
                cautions.add(pod.key() + " is DCM, and lacks the toleration that would let it stay");
            }
        }
        return cautions;
    }
}
