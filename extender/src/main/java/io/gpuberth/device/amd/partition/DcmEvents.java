package io.gpuberth.device.amd.partition;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.amd.Report;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * DCM's Events about one node, the only place where it says which profile it tried and why that failed.
 *
 * @param reports oldest first
 * @param version the cluster's version when they were listed
 */
record DcmEvents(List<Report> reports, long version) {
    static final DcmEvents NONE = new DcmEvents(List.of(), 0);

    private static final String BAD_JSON = "InvalidJSONInConfigMap";

    static DcmEvents about(String node, List<JsonNode> events, long version) {
        List<Report> reports = events.stream()
                .filter(event -> Json.text(event.at("/source/host")).equals(node))
                .flatMap(event -> result(Json.text(event.path("reason"))).map(result -> report(event, result)).stream())
                .sorted(Comparator.comparingLong(Report::version))
                .toList();
        return new DcmEvents(reports, version);
    }

    private static Optional<Report.Result> result(String reason) {
        return switch (reason) {
            case "SuccessfullyPartitioned", "RequestedPartitionConfigAlreadyExists" ->
                Optional.of(Report.Result.SUCCEEDED);
            case "PartitionRetrying" -> Optional.of(Report.Result.RETRYING);
            case "PartitionFailure",
                    "InvalidProfileInfo",
                    "NonExistentProfile",
                    "ConfigMapNotPresent",
                    BAD_JSON,
                    "AMDSMIAPIFailure" -> Optional.of(Report.Result.FAILED);
            default -> Optional.empty();
        };
    }

    private static Report report(JsonNode event, Report.Result result) {
        String reason = Json.text(event.path("reason"));
        String message = Json.text(event.path("message"));
        JsonNode status;
        try {
            status = Json.parse(message);
        } catch (BadInput notJson) {
            status = Json.object().put("Reason", message);
        }
        // A retry's Reason says only that it is one; the cause is with each GPU.
        String words = Stream.concat(
                        Stream.of(status.path("Reason")),
                        status.path("GPUStatus")
                                .valueStream()
                                .filter(gpu -> Json.text(gpu.path("Status")).equals("Failure"))
                                .map(gpu -> gpu.path("Message")))
                .map(Json::text)
                .filter(text -> !text.isBlank())
                .distinct()
                .collect(Collectors.joining("; "));
        // DCM reports a broken file before it notes the new profile, so that Event names the previous one.
        String profile = reason.equals(BAD_JSON) ? "" : Json.text(status.path("SelectedProfile"));
        return new Report(
                ObjectRef.version(event),
                profile,
                result,
                reason + (words.isEmpty() ? "" : " (" + Text.line(words, 400) + ")"));
    }
}
