package io.gpuberth.report.doctor;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Ages;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.report.SchedulerSigns;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Whether a scheduler is really calling Berth, judged by the traces that calls leave on pods. */
final class SchedulerCallsCheck implements DoctorCheck {
    private static final String CHECK = "scheduler";

    /** A leader renews every 2 s by default. The rest allows for this machine's clock. */
    private static final Duration LEASE_LAPSED = Duration.ofMinutes(2);

    @Override
    public List<Finding> run(DoctorContext context) {
        List<SchedulerConfig> configured = context.berthSchedulers().stream()
                .filter(each -> each.berthExtender() != null)
                .toList();
        List<PodFacts> pods = context.cache().pods().stream()
                .filter(PodInfo::managed)
                .map(PodInfo::facts)
                .filter(context.cache()::serves)
                .toList();
        Set<String> calling = new TreeSet<>(SchedulerSigns.schedulersCallingBerth(context.cache()));
        configured.forEach(each -> calling.addAll(each.names()));

        List<Finding> found = new ArrayList<>(unreadyReplicas(context.podScan().berthPods));
        configured.forEach(scheduler -> found.addAll(missingLeader(scheduler, context)));
        found.add(signsOfCalls(pods, configured, calling, context.reader().isLive()));
        List<PodFacts> covered = pods.stream()
                .filter(pod -> context.options().covers(pod.namespace()))
                .toList();
        found.addAll(waiting(covered, calling, context));
        found.addAll(bypassed(covered, installedSince(pods, context.podScan()), calling, context.podScan()));
        return found;
    }

    private static List<Finding> unreadyReplicas(List<JsonNode> berthPods) {
        List<String> unready = berthPods.stream()
                .filter(pod -> !Json.text(SchedulerSigns.condition(pod, "Ready").path("status"))
                        .equals("True"))
                .map(pod -> ObjectRef.of("Pod", pod).key())
                .toList();
        String remedy = "Read their events and logs with kubectl describe and kubectl logs.";
        return (unready.size() == berthPods.size()
                        ? Finding.problem(CHECK, "no pod of Berth's is ready", remedy)
                        : Finding.warning(CHECK, "some of Berth's pods are not ready", remedy))
                .ifAny(unready);
    }

    private static List<Finding> missingLeader(SchedulerConfig scheduler, DoctorContext context) {
        ClusterReader reader = context.reader();
        ObjectRef lease = scheduler.lease().orElse(null);
        if (lease == null || !reader.isLive()) {
            return List.of();
        }
        String who = "the scheduler " + String.join(", ", scheduler.names());
        try {
            String renewed = reader.find(lease)
                    .map(each -> Json.text(each.at("/spec/renewTime")))
                    .orElse("");
            return renewed.isEmpty() || Ages.isOlder(renewed, LEASE_LAPSED, context.now())
                    ? List.of(Finding.problem(
                            CHECK,
                            who + " has no leader: nothing is renewing the Lease " + lease.key(),
                            "Start that kube-scheduler, or read its log."))
                    : List.of();
        } catch (ApiException e) {
            return List.of(Finding.skipped(CHECK, "whether " + who + " has a leader: " + e.getMessage(), ""));
        }
    }

    private static Finding signsOfCalls(
            List<PodFacts> pods, List<SchedulerConfig> configured, Set<String> calling, boolean live) {
        List<PodFacts> through =
                pods.stream().filter(SchedulerSigns::wentThroughBerth).toList();
        if (!through.isEmpty()) {
            long placed = through.stream().filter(PodFacts::bound).count();
            String names = through.stream()
                    .map(SchedulerSigns::schedulerName)
                    .distinct()
                    .sorted()
                    .collect(Collectors.joining(", "));
            return Finding.ok(
                    CHECK,
                    "the scheduler " + names + " has called Berth, which placed " + Phrases.count(placed, "live pod")
                            + " and has answered for " + (through.size() - placed) + " that wait");
        }
        if (!configured.isEmpty()) {
            return Finding.warning(
                    CHECK,
                    "the scheduler " + String.join(", ", calling)
                            + " is configured to call Berth, but no pod shows yet that it does",
                    "Create a pod that asks for a device, and run berth doctor again.");
        }
        return live
                ? Finding.problem(
                        CHECK,
                        "no pod and no scheduler configuration shows that any scheduler calls Berth",
                        "Install the chart, or give your scheduler the output of berth scheduler-config. Then create a pod that asks for a device.")
                : Finding.skipped(CHECK, "no pod in the file was placed by Berth", "");
    }

    private static List<Finding> waiting(List<PodFacts> pods, Set<String> calling, DoctorContext context) {
        Map<String, List<String>> ignored = new TreeMap<>();
        Map<String, List<String>> elsewhere = new TreeMap<>();
        List<String> failing = new ArrayList<>();
        for (PodFacts pod : pods.stream().filter(pod -> !pod.bound()).toList()) {
            String scheduler = SchedulerSigns.schedulerName(pod);
            PodScan.PodHistory history = context.podScan().history(pod);
            if (context.reader().isLive() && history.ignored()) {
                ignored.computeIfAbsent(scheduler, unused -> new ArrayList<>())
                        .add(pod.ref().key());
            } else if (!calling.isEmpty() && !calling.contains(scheduler)) {
                elsewhere
                        .computeIfAbsent(scheduler, unused -> new ArrayList<>())
                        .add(pod.ref().key());
            } else if (history.schedulerError()) {
                failing.add(pod.ref().key());
            }
        }
        List<Finding> found = new ArrayList<>();
        ignored.forEach((scheduler, names) -> found.add(Finding.problem(
                        CHECK,
                        "no scheduler is running under the name " + Text.quote(scheduler)
                                + ", which these pods wait for",
                        calling.isEmpty() || calling.contains(scheduler)
                                ? "Start it, or read its log."
                                : useBerth(calling))
                .about(names)));
        elsewhere.forEach((scheduler, names) -> found.add(Finding.warning(
                        CHECK,
                        "device pods wait for the scheduler " + Text.quote(scheduler)
                                + ", which shows no sign of calling Berth",
                        useBerth(calling))
                .about(names)));
        found.addAll(Finding.problem(
                        CHECK,
                        "the scheduler's last try ended in an error, as when it cannot reach Berth, for",
                        "berth explain POD shows the error. Check that Berth is ready, and the extender's urlPrefix and certificates.")
                .ifAny(failing));
        return found;
    }

    /** The time of the earliest sign of Berth, or empty. */
    private static String installedSince(List<PodFacts> pods, PodScan podScan) {
        return Stream.concat(
                        podScan.berthPods.stream().map(pod -> Json.text(pod.at("/metadata/creationTimestamp"))),
                        pods.stream()
                                .filter(pod -> pod.bound() && SchedulerSigns.wentThroughBerth(pod))
                                .map(pod -> podScan.history(pod).scheduled()))
                .filter(time -> !time.isEmpty())
                .min(Comparator.naturalOrder())
                .orElse("");
    }

    /** Pods from before Berth are adopted, and no cause for alarm. */
    private static List<Finding> bypassed(List<PodFacts> pods, String since, Set<String> calling, PodScan podScan) {
        List<String> names = pods.stream()
                .filter(pod -> pod.bound() && !SchedulerSigns.wentThroughBerth(pod))
                .filter(pod ->
                        !since.isEmpty() && podScan.history(pod).created().compareTo(since) > 0)
                .map(pod -> pod.ref().key())
                .toList();
        return Finding.warning(
                        CHECK,
                        "since Berth was installed, device pods have reached nodes without it",
                        useBerth(calling))
                .ifAny(names);
    }

    private static String useBerth(Set<String> calling) {
        return "Create them with schedulerName: " + String.join(" or ", calling)
                + " and no nodeName, or turn on the chart's webhook.";
    }
}
