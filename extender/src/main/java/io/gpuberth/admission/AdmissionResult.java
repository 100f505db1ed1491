package io.gpuberth.admission;

import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * What becomes of a pod that is being created.
 *
 * @param pod as it is to be stored
 * @param refusal why it is rejected and how to mend it, or empty
 */
record AdmissionResult(JsonNode pod, String refusal, List<String> warnings) {}
