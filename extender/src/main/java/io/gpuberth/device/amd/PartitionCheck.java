package io.gpuberth.device.amd;

import io.gpuberth.device.amd.partition.AllowedProfiles;
import io.gpuberth.device.amd.partition.PartitionNotes;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ClusterReader.Right;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.report.doctor.DoctorCheck;
import io.gpuberth.report.doctor.DoctorContext;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.InventoryHook;
import io.gpuberth.report.doctor.RightsHook;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.settings.Catalog;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What AMD adds to {@code berth doctor}: the states that {@code berth partition list} shows, and the rights to read them. */
record PartitionCheck(AmdVendor amd) implements DoctorCheck, RightsHook {
    private static final String CHECK = InventoryHook.CHECK;

    @Override
    public List<Finding> run(DoctorContext context) {
        WatchedObjects objects = context.cache().watchedObjects();
        Map<Finding, List<String>> nodesByFinding = new LinkedHashMap<>();
        for (NodeView view : context.cache().views()) {
            amd.read(view.facts(), objects).stream()
                    .flatMap(node ->
                            Stream.concat(ofState(node).stream(), ofProfiles(node, view.facts(), objects).stream()))
                    .forEach(finding -> nodesByFinding
                            .computeIfAbsent(finding, unused -> new ArrayList<>())
                            .add(view.name()));
        }
        return nodesByFinding.entrySet().stream()
                .map(each -> each.getKey().about(each.getValue()))
                .toList();
    }

    @Override
    public Map<Right, String> rights(DoctorContext context) {
        List<WatchSource> configMaps = amd.sources(context.cache().watchedObjects()).stream()
                .filter(source -> !source.namespace().isEmpty()
                        && context.snapshot().sources().contains(source)
                        && context.hasNamespace(source.namespace()))
                .toList();
        // The value replaces the whole list, so it names every namespace.
        String remedy = "For AMD's partition profiles, upgrade the chart with --set 'rbac.amdNamespaces={"
                + configMaps.stream().map(WatchSource::namespace).collect(Collectors.joining(",")) + "}'.";
        Map<Right, String> rights = new LinkedHashMap<>();
        for (WatchSource source : configMaps) {
            rights.put(Right.of("list", source), remedy);
            rights.put(Right.of("watch", source), remedy);
            if (context.inForce(Catalog.REPARTITION_ON_DEMAND).contains(true)) {
                rights.put(new Right("list", "", "events", source.namespace()), remedy);
            }
        }
        return rights;
    }

    private static Optional<Finding> ofState(AmdNode node) {
        String message = "the partition state is " + node.state().label() + " ("
                + Text.line(PartitionNotes.ofState(node).orElse(""), 400) + "), on";
        return Optional.ofNullable(
                switch (node.state()) {
                    // A record that cannot be read is among the node's faults, and so is a mismatch once the plugin
                    // advertises devices.
                    case READY, UNREADABLE -> null;
                    case MISMATCH ->
                        node.advertised().isEmpty()
                                ? Finding.problem(
                                        CHECK, message, "Restart AMD's device plugin there, and read its log.")
                                : null;
                    case FAILED -> failed(message);
                    case REPARTITIONING ->
                        AmdReports.hasFailedByHand(node)
                                ? failed(message)
                                : Finding.warning(
                                        CHECK,
                                        message,
                                        "It takes no GPU pods meanwhile. Follow it with berth partition list.");
                    case UNSUPPORTED ->
                        Finding.warning(
                                CHECK,
                                message,
                                "Run AMD's own plugin, and remove the annotation " + AmdKeys.HAMI_REGISTER + ".");
                });
    }

    private static Finding failed(String message) {
        return Finding.problem(
                CHECK,
                message,
                "The last change of profile failed. Mend the cause, then run berth partition apply NODE --profile PROFILE.");
    }

    private List<Finding> ofProfiles(AmdNode node, NodeFacts facts, WatchedObjects objects) {
        Optional<Profiles> profiles = amd.profiles(facts, objects);
        List<Finding> found = new ArrayList<>();
        if (profiles.isEmpty() && !node.profileName().isEmpty()) {
            found.add(Finding.warning(
                    CHECK,
                    "no ConfigMap of partition profiles was found, so the devices cannot be checked, on",
                    "Name it in the DeviceConfig, or in the setting amd-profiles."));
        }
        if (AllowedProfiles.isOptedIn(facts)) {
            AllowedProfiles.of(facts, node, profiles)
                    .faults()
                    .forEach(fault -> found.add(Finding.warning(
                            CHECK,
                            fault + ", on",
                            "List sound profiles in the annotation " + AmdKeys.ALLOWED_PROFILES
                                    + "; berth partition list shows them.")));
        }
        return found;
    }
}
