package io.gpuberth.report.doctor;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.NodeView;
import io.gpuberth.scheduler.upkeep.MarkPatch;
import io.gpuberth.scheduler.upkeep.MarkRules;
import io.gpuberth.scheduler.upkeep.MarkRules.Occupancy;
import io.gpuberth.scheduler.upkeep.NodeMarks;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/** Whether the nodes carry the share totals and blocks on scale-down that the settings ask for, and no others. */
final class ShareTotalsCheck implements DoctorCheck {
    private static final String CHECK = "share-totals";
    private static final String GRANT =
            "Check that Berth is running and may patch nodes and nodes/status; its log says why it cannot.";

    @Override
    public List<Finding> run(DoctorContext context) {
        ClusterCache cache = context.cache();
        Settings settings = context.session().settings();
        boolean advertises = settings.get(Catalog.ADVERTISE_SHARES);
        MarkRules rules = new MarkRules(
                cache.vendors(), cache.nodeSelector(), advertises, settings.get(Catalog.BLOCK_SCALE_DOWN));
        // A block outlasts its pods for a while, so one on a vacant node is no fault.
        List<MarkPatch> due = cache.nodes().stream()
                .flatMap(node -> rules
                        .served(
                                node.facts(),
                                node.idle().pools(),
                                rules.occupancy(node) == Occupancy.OCCUPIED ? Occupancy.OCCUPIED : Occupancy.UNSURE)
                        .stream())
                .toList();

        List<Finding> found = new ArrayList<>(Finding.problem(
                        CHECK,
                        "the total of a share resource is 0, so no pod that names it can run, on",
                        advertises ? GRANT : "Turn advertise-shares on, or remove the resource from the node's status.")
                .ifAny(withTotal(cache, total -> total == 0)));
        if (context.reader().isLive() || cache.nodes().stream().anyMatch(ShareTotalsCheck::isMarked)) {
            found.addAll(Finding.warning(
                            CHECK,
                            "a share may wait 5 minutes after its node arrives, because totals are missing on",
                            GRANT)
                    .ifAny(nodes(
                            due, patch -> !patch.node().allocatable().keySet().containsAll(patch.totalsToSet()))));
            found.addAll(Finding.warning(
                            CHECK,
                            "an autoscaler may remove nodes whose cards are shared, because scale-down is not blocked on",
                            GRANT)
                    .ifAny(nodes(due, patch -> !patch.annotationsToSet().isEmpty())));
        } else if (!due.isEmpty()) {
            found.add(Finding.skipped(CHECK, "no node in the cluster file has been marked by Berth", ""));
        }
        found.addAll(Finding.warning(CHECK, "marks that the settings no longer ask for remain on", GRANT)
                .ifAny(nodes(
                        due,
                        patch -> !patch.totalsToRemove().isEmpty()
                                || !patch.annotationsToRemove().isEmpty())));
        found.addAll(Finding.warning(
                        CHECK,
                        "Berth's marks remain outside its node-selector, on",
                        "Unless another Berth serves those nodes, run berth release-pods --nodes-only.")
                .ifAny(cache.outsideNodes().stream()
                        .filter(ShareTotalsCheck::isMarked)
                        .map(NodeView::name)
                        .toList()));
        found.addAll(Finding.warning(
                        CHECK,
                        NodeMarks.KEY + " cannot be read, so Berth keeps no totals and no block on scale-down on",
                        "Use the release that wrote it, or remove it and the marks that it lists.")
                .ifAny(cache.nodes().stream()
                        .filter(node -> NodeMarks.of(node.facts()).isEmpty())
                        .map(NodeView::name)
                        .toList()));

        List<Finding> all = new ArrayList<>(Finding.orOk(
                found,
                CHECK,
                advertises
                        ? "no node lacks a share total"
                        : "advertise-shares is off, so a share may wait 5 minutes after its node arrives"));
        all.addAll(Finding.ok(CHECK, "another program advertises share totals, and Berth keeps within them, on")
                .ifAny(withTotal(cache, total -> total > 0 && total < NodeMarks.TOTAL)));
        return all;
    }

    private static boolean isMarked(NodeView node) {
        return !node.facts().annotation(NodeMarks.KEY).isEmpty();
    }

    private static List<String> nodes(List<MarkPatch> due, Predicate<MarkPatch> concerned) {
        return due.stream().filter(concerned).map(patch -> patch.node().name()).toList();
    }

    /** The nodes that advertise such a total for devices that can be shared there. */
    private static List<String> withTotal(ClusterCache cache, LongPredicate concerned) {
        List<ManagedResource> shares = cache.vendors().resources().stream()
                .filter(resource -> resource.role() != ManagedResource.Role.ADVERTISED)
                .toList();
        return cache.nodes().stream()
                .filter(node -> shares.stream().anyMatch(resource -> {
                    Pool pool = node.idle().pool(resource.pool());
                    Long total = node.facts().allocatable().get(resource.name());
                    return pool != null
                            && pool.plugin().is(Plugin.Trait.SHARING)
                            && total != null
                            && concerned.test(total);
                }))
                .map(NodeView::name)
                .toList();
    }
}
