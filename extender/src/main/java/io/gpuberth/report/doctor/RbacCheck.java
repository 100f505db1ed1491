package io.gpuberth.report.doctor;

import io.gpuberth.input.Json;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Whether Berth's service account may do all that serving does. */
final class RbacCheck implements DoctorCheck {
    private static final String CHECK = "rbac";

    @Override
    public List<Finding> run(DoctorContext context) {
        try {
            return check(context);
        } catch (ApiException e) {
            return List.of(Finding.skipped(CHECK, e.getMessage(), "Run it as a cluster administrator."));
        }
    }

    private static List<Finding> check(DoctorContext context) {
        ClusterReader reader = context.reader();
        List<JsonNode> berthPods = context.podScan().berthPods;
        if (!reader.isLive()) {
            return List.of(Finding.skipped(CHECK, "a cluster file has no RBAC", ""));
        }
        Map<ClusterReader.Right, String> needed = NeededRights.of(context);
        ObjectRef named = context.options().serviceAccount();
        List<ObjectRef> accounts = named != null
                ? List.of(named)
                : berthPods.stream().map(RbacCheck::account).distinct().toList();
        if (accounts.isEmpty()) {
            Map<String, String> missing = missing(reader, null, needed);
            String whose = "no pod of Berth's was found, so your own credentials were checked. They ";
            return List.of(
                    missing.isEmpty()
                            ? Finding.ok(CHECK, whose + "have every right that berth serve needs")
                            : Finding.skipped(
                                            CHECK,
                                            whose + "could not run berth serve, which needs to",
                                            "To check Berth's own, give --service-account NAMESPACE/NAME.")
                                    .about(missing.keySet()));
        }
        return accounts.stream().map(account -> check(reader, account, needed)).toList();
    }

    private static Finding check(ClusterReader reader, ObjectRef account, Map<ClusterReader.Right, String> needed) {
        String who = "the service account " + account.key();
        Map<String, String> missing = missing(reader, account, needed);
        return missing.isEmpty()
                ? Finding.ok(CHECK, who + " has every right that Berth needs")
                : Finding.problem(
                                CHECK,
                                who + " may not",
                                "Add these to its role. "
                                        + missing.values().stream().distinct().collect(Collectors.joining(" ")))
                        .about(missing.keySet());
    }

    private static Map<String, String> missing(
            ClusterReader reader, @Nullable ObjectRef account, Map<ClusterReader.Right, String> needed) {
        Map<String, String> remedyByRight = new LinkedHashMap<>();
        needed.forEach((right, remedy) -> {
            if (!reader.allows(account, right)) {
                remedyByRight.put(right.toString(), remedy);
            }
        });
        return remedyByRight;
    }

    private static ObjectRef account(JsonNode pod) {
        String name = Json.text(pod.at("/spec/serviceAccountName"));
        return new ObjectRef("ServiceAccount", ObjectRef.of("Pod", pod).namespace(), name.isEmpty() ? "default" : name);
    }
}
