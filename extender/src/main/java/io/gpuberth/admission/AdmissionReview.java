package io.gpuberth.admission;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The parts of {@code admission.k8s.io/v1} that Berth uses. The pod stays a tree, so that the patch fits it as sent. */
record AdmissionReview(
        @Nullable String apiVersion, @Nullable AdmissionRequest request) {
    static final String API_VERSION = "admission.k8s.io/v1";

    record AdmissionRequest(
            @Nullable String uid,
            @Nullable String operation,
            @Nullable GroupVersionKind kind,
            @Nullable JsonNode object) {
        boolean createsPod() {
            return "CREATE".equals(operation) && kind != null && "Pod".equals(kind.kind());
        }
    }

    record GroupVersionKind(@Nullable String kind) {}

    record AdmissionReply(String apiVersion, String kind, AdmissionResponse response) {}

    /** @param patch in Base64 */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    record AdmissionResponse(
            String uid,
            boolean allowed,
            List<String> warnings,
            @Nullable DenialStatus status,
            String patchType,
            String patch) {}

    record DenialStatus(int code, String message) {}
}
