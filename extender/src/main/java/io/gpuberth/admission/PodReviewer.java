package io.gpuberth.admission;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.PodSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Decides from the pod alone, never from the nodes: one that fits it may join later. Safe on any thread. */
final class PodReviewer {
    private static final List<String> OPT_OUT_LABELS = List.of(Webhook.OPT_OUT_LABEL, "hami.io/webhook");
    private static final Set<String> UNCHOSEN = Set.of("", PodSpec.DEFAULT_SCHEDULER);

    /**
     * What becomes of a pod that is being created.
     *
     * @param pod as it is to be stored
     * @param refusal why it is rejected and how to mend it, or empty
     */
    record AdmissionResult(JsonNode pod, String refusal, List<String> warnings) {}

    private final Vendors vendors;
    private final List<String> schedulers;
    private final List<AdmissionHook> hooks;
    private final ManifestWarnings manifestWarnings;

    PodReviewer(Vendors vendors, List<String> schedulers) {
        this.vendors = vendors;
        this.schedulers = schedulers;
        this.hooks = vendors.hooks(AdmissionHook.class);
        this.manifestWarnings = new ManifestWarnings(vendors);
    }

    AdmissionResult review(ObjectNode written) {
        String scheduler = Json.text(written.at("/spec/schedulerName"));
        if (optedOut(written) || !(UNCHOSEN.contains(scheduler) || schedulers.contains(scheduler))) {
            return new AdmissionResult(written, "", List.of());
        }
        AdmissionResult result = complete(written, scheduler);
        return new AdmissionResult(
                result.pod(),
                result.refusal(),
                Stream.concat(result.warnings().stream(), manifestWarnings.of(written).stream())
                        .toList());
    }

    private AdmissionResult complete(ObjectNode written, String scheduler) {
        ObjectNode pod = written.deepCopy();
        ReviewedContainer.of(pod).forEach(this::addMissingCounts);
        PodInfo known;
        try {
            known = vendors.pod(pod);
        } catch (BadInput e) {
            return new AdmissionResult(written, e.getMessage(), List.of());
        }
        if (!known.managed()) {
            return new AdmissionResult(written, "", List.of());
        }
        if (!known.fault().isEmpty()) {
            return new AdmissionResult(written, known.fault(), List.of());
        }
        if (known.facts().bound()) {
            // Whether that is allowed is for the admission policy, which knows who is exempt.
            return new AdmissionResult(
                    written, "", List.of("spec.nodeName skips the scheduler, so Berth chooses no device for this pod"));
        }
        List<String> warnings = new ArrayList<>();
        for (ReviewedContainer container : ReviewedContainer.of(pod)) {
            hooks.forEach(hook -> hook.complete(container, warnings::add));
            if (container.privileged()) {
                warnings.add(container.title() + " is privileged, so it sees every device of its node");
            }
        }
        if (!schedulers.contains(scheduler)) {
            pod.withObject("/spec").put("schedulerName", schedulers.get(0));
        }
        return new AdmissionResult(pod, "", warnings);
    }

    private static boolean optedOut(JsonNode pod) {
        JsonNode labels = pod.at("/metadata/labels");
        return OPT_OUT_LABELS.stream()
                .anyMatch(key -> Json.text(labels.path(key)).equals("ignore"));
    }

    /** The kubelet calls a plugin only for the resource that the node advertises. */
    private void addMissingCounts(ReviewedContainer container) {
        for (ManagedResource resource : vendors.resources()) {
            boolean share = switch (resource.role()) {
                case MEMORY, MEMORY_PERCENT, CORES -> true;
                case ADVERTISED, PRIORITY -> false;
            };
            if (share && container.asksFor(resource.name()) && !container.hasLimit(resource.pool())) {
                container.setLimit(resource.pool(), "1");
            }
        }
    }
}
