package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.Event;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.model.amd.Report;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads DCM's Events, the only place where it says which profile it tried and why that failed. */
final class DcmEvents {
    private static final String BAD_JSON = "InvalidJSONInConfigMap";

    private DcmEvents() {}

    /** Oldest first. */
    static List<Report> about(String node, List<Event> events) {
        return events.stream()
                .filter(event -> event.getSource() != null
                        && node.equals(event.getSource().getHost()))
                .flatMap(event ->
                        result(Objects.toString(event.getReason(), "")).map(result -> report(event, result)).stream())
                .sorted(Comparator.comparingLong(Report::version))
                .toList();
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

    private static Report report(Event event, Report.Result result) {
        String message = Objects.toString(event.getMessage(), "");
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
        String profile = event.getReason().equals(BAD_JSON) ? "" : Json.text(status.path("SelectedProfile"));
        return new Report(
                Long.parseLong(event.getMetadata().getResourceVersion()),
                profile,
                result,
                event.getReason() + (words.isEmpty() ? "" : " (" + Text.line(words, 400) + ")"));
    }
}
