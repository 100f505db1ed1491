package io.gpuberth.admission;

import static io.gpuberth.admission.AdmissionReview.API_VERSION;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.zjsonpatch.DiffFlags;
import io.fabric8.zjsonpatch.JsonDiff;
import io.gpuberth.admission.AdmissionReview.AdmissionReply;
import io.gpuberth.admission.AdmissionReview.AdmissionRequest;
import io.gpuberth.admission.AdmissionReview.AdmissionResponse;
import io.gpuberth.admission.AdmissionReview.DenialStatus;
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
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.node.ObjectNode;

/** Answers the API server's AdmissionReview. */
public final class Webhook {
    public static final String OPT_OUT_LABEL = "gpuberth.io/webhook";

    private static final String NO_REVIEW = "expected an AdmissionReview of " + API_VERSION + " with request.uid";

    private final PodReviewer reviewer;
    private final Counter changed;
    private final Counter unchanged;
    private final Counter rejected;

    /** @param schedulers the names of the schedulers that call Berth; pods are routed to the first */
    public Webhook(Vendors vendors, List<String> schedulers, MeterRegistry meters) {
        this.reviewer = new PodReviewer(vendors, schedulers);
        this.changed = counter(meters, "changed");
        this.unchanged = counter(meters, "unchanged");
        this.rejected = counter(meters, "rejected");
    }

    /** @throws BadInput when the body is no review */
    public String answer(byte[] body) {
        AdmissionReview review = read(body);
        AdmissionRequest request = review.request();
        if (!API_VERSION.equals(review.apiVersion())
                || request == null
                || request.uid() == null
                || request.uid().isEmpty()) {
            throw new BadInput(NO_REVIEW);
        }
        // A pod's scheduler and limits cannot change later, so a configuration that sends more must do no harm.
        AdmissionResponse response = request.createsPod() && request.object() instanceof ObjectNode pod
                ? respond(request.uid(), pod)
                : new AdmissionResponse(request.uid(), true, List.of(), null, "", "");
        return Json.MAPPER.writeValueAsString(new AdmissionReply(API_VERSION, "AdmissionReview", response));
    }

    private AdmissionResponse respond(String uid, ObjectNode pod) {
        PodReviewer.AdmissionResult result = reviewer.review(pod);
        if (!result.refusal().isEmpty()) {
            rejected.increment();
            return new AdmissionResponse(
                    uid, false, result.warnings(), new DenialStatus(400, result.refusal()), "", "");
        }
        JsonNode patch = JsonDiff.asJson(pod, result.pod(), DiffFlags.dontNormalizeOpIntoMoveAndCopy());
        if (patch.isEmpty()) {
            unchanged.increment();
            return new AdmissionResponse(uid, true, result.warnings(), null, "", "");
        }
        changed.increment();
        String encoded = Base64.getEncoder().encodeToString(Json.MAPPER.writeValueAsBytes(patch));
        return new AdmissionResponse(uid, true, result.warnings(), null, "JSONPatch", encoded);
    }

    private static AdmissionReview read(byte[] body) {
        if (body.length > Limits.OBJECT_BYTES) {
            throw new BadInput("the review is over the limit of " + (Limits.OBJECT_BYTES >> 20) + " MiB");
        }
        try {
            return requireNonNullElse(
                    Json.REQUEST_OBJECTS.readValue(body, AdmissionReview.class), new AdmissionReview(null, null));
        } catch (MismatchedInputException e) {
            throw new BadInput(NO_REVIEW);
        } catch (JacksonException e) {
            throw Json.malformed(e);
        }
    }

    private static Counter counter(MeterRegistry meters, String outcome) {
        return Counter.builder("berth.admissions")
                .description("Pods that the webhook reviewed.")
                .tag("outcome", outcome)
                .register(meters);
    }
}
