package io.gpuberth.admission;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Base64;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Answers the API server's AdmissionReview. */
public final class Webhook {
    private static final String API_VERSION = "admission.k8s.io/v1";

    /**
     * @param schedulers the names of the schedulers that call Berth; pods are routed to the first
     * @param runtimeClass for NVIDIA pods that name none, or empty
     * @param overwriteEnv hides NVIDIA cards from the containers that ask for none
     */
    public record Options(List<String> schedulers, String runtimeClass, String corePolicy, boolean overwriteEnv) {}

    private final PodReviewer reviewer;
    private final Counter changed;
    private final Counter unchanged;
    private final Counter rejected;

    public Webhook(Vendors vendors, Options options, MeterRegistry meters) {
        this.reviewer = new PodReviewer(vendors, options);
        this.changed = counter(meters, "changed");
        this.unchanged = counter(meters, "unchanged");
        this.rejected = counter(meters, "rejected");
    }

    /** @throws BadInput when the body is no review */
    public JsonNode answer(byte[] body) {
        JsonNode request = request(body);
        ObjectNode review = Json.object().put("apiVersion", API_VERSION).put("kind", "AdmissionReview");
        ObjectNode response = review.putObject("response")
                .put("uid", Json.text(request.path("uid")))
                .put("allowed", true);
        // A pod's scheduler and limits cannot change later, so a configuration that sends more must do no harm.
        if (Json.text(request.path("operation")).equals("CREATE")
                && Json.text(request.at("/kind/kind")).equals("Pod")
                && request.path("object") instanceof ObjectNode pod) {
            describe(pod, reviewer.review(pod), response);
        }
        return review;
    }

    private void describe(JsonNode written, AdmissionResult verdict, ObjectNode response) {
        if (!verdict.warnings().isEmpty()) {
            verdict.warnings().forEach(response.putArray("warnings")::add);
        }
        ArrayNode patch = JsonPatch.between(written, verdict.pod());
        if (!verdict.refusal().isEmpty()) {
            rejected.increment();
            response.put("allowed", false).putObject("status").put("code", 400).put("message", verdict.refusal());
        } else if (patch.isEmpty()) {
            unchanged.increment();
        } else {
            changed.increment();
            response.put("patchType", "JSONPatch")
                    .put("patch", Base64.getEncoder().encodeToString(Json.MAPPER.writeValueAsBytes(patch)));
        }
    }

    private static JsonNode request(byte[] body) {
        if (body.length > Limits.OBJECT_BYTES) {
            throw new BadInput("the review is over the limit of " + (Limits.OBJECT_BYTES >> 20) + " MiB");
        }
        JsonNode review;
        try {
            review = Json.REQUEST_OBJECTS.readTree(body);
        } catch (JacksonException e) {
            throw Json.malformed(e);
        }
        if (!Json.text(review.path("apiVersion")).equals(API_VERSION)
                || Json.text(review.at("/request/uid")).isEmpty()) {
            throw new BadInput("expected an AdmissionReview of " + API_VERSION + " with request.uid");
        }
        return review.path("request");
    }

    private static Counter counter(MeterRegistry meters, String outcome) {
        return Counter.builder("berth.admissions")
                .description("Pods that the webhook reviewed.")
                .tag("outcome", outcome)
                .register(meters);
    }
}
