package io.gpuberth.kube;

import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The group of pods that a pod starts with, by Berth's annotations or by Kueue's.
 *
 * @param id tells the namespace's groups apart
 * @param gated it has a scheduling gate
 * @param rules those by which a member is planned without its manifest at hand
 * @param fault what is wrong with the annotations, or empty; the pod is then in no group
 */
public record GroupMembership(
        String id, String name, int size, boolean gated, boolean succeeded, PlacementRules rules, String fault) {
    public static final String NAME = "gpuberth.io/group";
    public static final String SIZE = "gpuberth.io/group-size";

    private static final String KUEUE = "kueue.x-k8s.io/pod-group-";
    private static final String KUEUE_SIZE = KUEUE + "total-count";

    /** Null for a pod that starts alone. */
    static @Nullable GroupMembership read(
            JsonNode pod, @Nullable Controller controller, UnaryOperator<PlacementRules> share) {
        JsonNode annotations = pod.path("metadata").path("annotations");
        String ownName = Json.text(annotations.path(NAME)).strip();
        String sizeKey = Json.text(annotations.path(SIZE)).isBlank() ? KUEUE_SIZE : SIZE;
        String written = Json.text(annotations.path(sizeKey)).strip();
        if (written.isEmpty() && ownName.isEmpty()) {
            return null;
        }
        String name = ownName.isEmpty() ? kueueName(pod) : ownName;
        int size = written.matches("\\d{1,9}") ? Integer.parseInt(written) : 0;
        boolean byKueue = ownName.isEmpty() && sizeKey.equals(KUEUE_SIZE);
        if (size == 1 || (byKueue && (name.isEmpty() || size > Limits.GROUP_SIZE || comeOneByOne(annotations)))) {
            return null;
        }
        Controller owner = name.isEmpty() ? controller : null;
        return new GroupMembership(
                owner != null ? "controller " + owner.uid() : "name " + name,
                owner != null ? owner.kind() + "/" + owner.name() : name,
                size,
                !pod.at("/spec/schedulingGates").isEmpty(),
                Json.text(pod.at("/status/phase")).equals("Succeeded"),
                share.apply(PlacementRules.read(pod.path("spec"))),
                fault(sizeKey, written, size, owner != null || !name.isEmpty()));
    }

    private static String kueueName(JsonNode pod) {
        String label = Json.text(pod.at("/metadata/labels").path(KUEUE + "name"));
        return label.isEmpty() ? Json.text(pod.at("/metadata/annotations").path(KUEUE + "name")) : label;
    }

    /** Kueue admits such a group before all of it exists, and the rest may be made only once the first pods run. */
    private static boolean comeOneByOne(JsonNode annotations) {
        return Stream.of("fast-admission", "serving")
                .anyMatch(key -> Json.text(annotations.path(KUEUE + key)).equals("true"));
    }

    private static String fault(String sizeKey, String written, int size, boolean named) {
        String allowed = "a whole number from 1 to " + Limits.GROUP_SIZE;
        if (written.isEmpty()) {
            return "annotation " + NAME + " needs " + SIZE + ", " + allowed;
        }
        if (size < 1 || size > Limits.GROUP_SIZE) {
            return "annotation " + sizeKey + ": " + Text.quote(written) + " is not " + allowed;
        }
        return named
                ? ""
                : "annotation " + SIZE + ": a pod without a controller needs " + NAME + ", the name of its group";
    }
}
