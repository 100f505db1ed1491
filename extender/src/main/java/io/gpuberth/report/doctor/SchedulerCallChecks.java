package io.gpuberth.report.doctor;

import io.gpuberth.device.PodInfo;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.report.Ages;
import io.gpuberth.report.explain.Causes;
import io.gpuberth.report.explain.Spelling;
import io.gpuberth.scheduler.cache.ClusterCache;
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

/** Whether a scheduler is really calling Berth, judged by the traces that calls leave on pods. */
final class SchedulerCallChecks {
    static final String CHECK = "scheduler";

    /** A leader renews every 2 s by default. The rest allows for this machine's clock. */
    private static final Duration LEASE_LAPSED = Duration.ofMinutes(2);

    private final ClusterReader reader;
    private final PodScan seen;
    private final List<SchedulerSetup> setups;
    private final List<PodFacts> pods;
    private final Set<String> calling = new TreeSet<>();
    private final Doctor.Given given;

    SchedulerCallChecks(
            ClusterReader reader, ClusterCache cache, PodScan seen, List<SchedulerSetup> setups, Doctor.Given given) {
        this.reader = reader;
        this.seen = seen;
        this.setups = setups.stream().filter(each -> each.berth() != null).toList();
        this.pods = cache.pods().stream()
                .filter(PodInfo::managed)
                .map(PodInfo::facts)
                .toList();
        this.given = given;
        this.setups.forEach(each -> calling.addAll(each.names()));
        calling.addAll(Causes.schedulersSeen(cache));
    }

    List<Finding> check() {
        return Stream.of(replicas(), setups.stream().flatMap(this::leader), Stream.of(traces()), waiting(), bypassed())
                .flatMap(findings -> findings)
                .toList();
    }

    private Stream<Finding> replicas() {
        List<String> unready = seen.berthPods.stream()
                .filter(pod -> !Json.text(PodScan.condition(pod, "Ready").path("status"))
                        .equals("True"))
                .map(pod -> ObjectRef.of("Pod", pod).key())
                .toList();
        String remedy = "Read their events and logs with kubectl describe and kubectl logs.";
        return (unready.size() == seen.berthPods.size()
                        ? Finding.problem(CHECK, "no pod of Berth's is ready", remedy)
                        : Finding.warning(CHECK, "some of Berth's pods are not ready", remedy))
                .ifAny(unready);
    }

    private Stream<Finding> leader(SchedulerSetup setup) {
        ObjectRef lease = setup.lease().orElse(null);
        if (lease == null || !reader.isLive()) {
            return Stream.empty();
        }
        String scheduler = "the scheduler " + String.join(", ", setup.names());
        try {
            String renewed = reader.find(lease)
                    .map(each -> Json.text(each.at("/spec/renewTime")))
                    .orElse("");
            return renewed.isEmpty() || Ages.isOlder(renewed, LEASE_LAPSED, given.now())
                    ? Stream.of(Finding.problem(
                            CHECK,
                            scheduler + " has no leader: nothing is renewing the Lease " + lease.key(),
                            "Start that kube-scheduler, or read its log."))
                    : Stream.empty();
        } catch (ApiException e) {
            return Stream.of(Finding.skipped(CHECK, "whether " + scheduler + " has a leader: " + e.getMessage(), ""));
        }
    }

    private Finding traces() {
        List<PodFacts> through = pods.stream().filter(Causes::wentThroughBerth).toList();
        if (!through.isEmpty()) {
            long placed = through.stream().filter(PodFacts::bound).count();
            String names =
                    through.stream().map(Causes::scheduler).distinct().sorted().collect(Collectors.joining(", "));
            return Finding.ok(
                    CHECK,
                    "the scheduler " + names + " has called Berth, which placed " + Spelling.count(placed, "live pod")
                            + " and has answered for " + (through.size() - placed) + " that wait");
        }
        if (!setups.isEmpty()) {
            return Finding.warning(
                    CHECK,
                    "the scheduler " + String.join(", ", calling)
                            + " is configured to call Berth, but no pod shows yet that it does",
                    "Create a pod that asks for a device, and run berth doctor again.");
        }
        return reader.isLive()
                ? Finding.problem(
                        CHECK,
                        "no pod and no scheduler configuration shows that any scheduler calls Berth",
                        "Install the chart, or give your scheduler the output of berth scheduler-config. Then create a pod that asks for a device.")
                : Finding.skipped(CHECK, "no pod in the file was placed by Berth", "");
    }

    private Stream<Finding> waiting() {
        Map<String, List<String>> ignored = new TreeMap<>();
        Map<String, List<String>> elsewhere = new TreeMap<>();
        List<String> failing = new ArrayList<>();
        for (PodFacts pod :
                pods.stream().filter(pod -> !pod.bound() && given.covers(pod)).toList()) {
            String scheduler = Causes.scheduler(pod);
            if (reader.isLive() && seen.timeline(pod).ignored()) {
                ignored.computeIfAbsent(scheduler, unused -> new ArrayList<>())
                        .add(pod.ref().key());
            } else if (!calling.isEmpty() && !calling.contains(scheduler)) {
                elsewhere
                        .computeIfAbsent(scheduler, unused -> new ArrayList<>())
                        .add(pod.ref().key());
            } else if (seen.timeline(pod).schedulerError()) {
                failing.add(pod.ref().key());
            }
        }
        return Stream.of(
                        ignored.entrySet().stream()
                                .map(each -> Finding.problem(
                                                CHECK,
                                                "no scheduler is running under the name " + Text.quote(each.getKey())
                                                        + ", which these pods wait for",
                                                calling.isEmpty() || calling.contains(each.getKey())
                                                        ? "Start it, or read its log."
                                                        : useBerth())
                                        .about(each.getValue())),
                        elsewhere.entrySet().stream()
                                .map(each -> Finding.warning(
                                                CHECK,
                                                "device pods wait for the scheduler " + Text.quote(each.getKey())
                                                        + ", which shows no sign of calling Berth",
                                                useBerth())
                                        .about(each.getValue())),
                        Finding.problem(
                                        CHECK,
                                        "the scheduler's last try ended in an error, as when it cannot reach Berth, for",
                                        "berth explain POD shows the error. Check that Berth is ready, and the extender's urlPrefix and certificates.")
                                .ifAny(failing))
                .flatMap(findings -> findings);
    }

    /** Pods from before Berth are adopted, and no cause for alarm. */
    private Stream<Finding> bypassed() {
        String since = Stream.concat(
                        seen.berthPods.stream().map(pod -> Json.text(pod.at("/metadata/creationTimestamp"))),
                        pods.stream()
                                .filter(pod -> pod.bound() && Causes.wentThroughBerth(pod))
                                .map(pod -> seen.timeline(pod).scheduled()))
                .filter(time -> !time.isEmpty())
                .min(Comparator.naturalOrder())
                .orElse("");
        List<String> names = pods.stream()
                .filter(pod -> pod.bound() && !Causes.wentThroughBerth(pod) && given.covers(pod))
                .filter(pod -> !since.isEmpty() && seen.timeline(pod).created().compareTo(since) > 0)
                .map(pod -> pod.ref().key())
                .toList();
        return Finding.warning(
                        CHECK, "since Berth was installed, device pods have reached nodes without it", useBerth())
                .ifAny(names);
    }

    private String useBerth() {
        return "Create them with schedulerName: " + String.join(" or ", calling)
                + " and no nodeName, or turn on the chart's webhook.";
    }
}
