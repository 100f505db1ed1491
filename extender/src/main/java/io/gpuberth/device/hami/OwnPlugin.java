package io.gpuberth.device.hami;

import io.gpuberth.device.ContainerLimits;
import io.gpuberth.device.Disagreement;
import io.gpuberth.device.Pools;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** A node under the vendor's own plugin, as the labels of its feature discovery describe it. The kubelet picks devices. */
record OwnPlugin(Declaration declared, NodeFacts node) {
    private static final Plugin WHOLE_CARDS = Plugin.of(Plugin.MIB);
    private static final Plugin TIME_SLICED = Plugin.of(Plugin.MIB, Plugin.Trait.REPLICAS);
    private static final Plugin UNDER_MPS = Plugin.of(Plugin.MIB, Plugin.Trait.REPLICAS, Plugin.Trait.ONE_REPLICA);
    private static final String STRATEGY = ".sharing-strategy";
    private static final String TIME_SLICING = "time-slicing";
    private static final String MPS = "mps";
    private static final String RENAMED = ".shared";

    /** Where the replicas have a name of their own, the plain one is left to cards that are not shared. */
    Pool pool(String resource) {
        // Older releases have no label for the strategy, and only slice time.
        boolean labelled = namesSharing(resource)
                || (node.label(resource + STRATEGY).isEmpty() && number(resource + ".replicas") > 1);
        if (labelled
                && node.allocatable(resource + RENAMED) == 0
                && node.capacity(resource) > number(resource + ".count")) {
            return replicas(resource, resource);
        }
        Load card = new Load(1, number(resource + ".memory"), 100);
        return Pools.anonymous(node, resource, WHOLE_CARDS, node.label(resource + ".product"), "whole", card);
    }

    /** The replicas that have a name of their own. Their labels keep the plain one. */
    Pool renamedPool(Consumer<String> faults) {
        String resource = declared.replicas();
        Pool pool = replicas(resource, labelsOf(resource));
        boolean besideHami =
                node.annotations().containsKey(declared.register()) && node.allocatable(declared.wholeCards()) > 0;
        return besideHami && pool.closed() == null
                ? new Disagreement(
                                "another device plugin offers the node's " + resource + " cards too",
                                "remove one of the two",
                                "it advertises " + declared.wholeCards())
                        .close(pool, faults)
                : pool;
    }

    /** This plugin can advertise just as many replicas as a register left behind has slots. */
    Optional<Disagreement> claims(String resource) {
        return namesSharing(resource)
                        && number(resource + ".count") * number(resource + ".replicas") == node.capacity(resource)
                ? Optional.of(new Disagreement(
                        "both HAMi's plugin and the vendor's own claim the node's " + resource + " cards",
                        "remove " + declared.register() + ", or the own plugin's sharing",
                        "label " + resource + STRATEGY + " is " + node.label(resource + STRATEGY)))
                : Optional.empty();
    }

    long cardsBehind(String resource) {
        long perCard = replicasPerCard(resource, labelsOf(resource));
        return perCard > 1 ? ContainerLimits.inUnits(node.capacity(resource), perCard) : 0;
    }

    private String labelsOf(String resource) {
        if (!resource.equals(declared.replicas())) {
            return resource;
        }
        return resource.endsWith(RENAMED) ? resource.substring(0, resource.lastIndexOf('.')) : declared.wholeCards();
    }

    private Pool replicas(String resource, String labels) {
        String mode = namesSharing(labels)
                ? node.label(labels + STRATEGY)
                : number(labels + ".replicas") > 1 ? TIME_SLICING : "shared";
        long perCard = replicasPerCard(resource, labels);
        Load part = new Load(1, number(labels + ".memory") / perCard, (int) Math.max(1, 100 / perCard));
        return Pools.anonymous(
                node,
                resource,
                mode.equals(MPS) ? UNDER_MPS : TIME_SLICED,
                node.label(labels + ".product"),
                mode,
                part);
    }

    /** The labels can lag behind the plugin. The smaller number charges a pod more, and 1 stands for an unknown one. */
    private long replicasPerCard(String resource, String labels) {
        long cards = number(labels + ".count");
        long advertised = cards == 0 ? 0 : ContainerLimits.inUnits(node.capacity(resource), cards);
        return LongStream.of(number(labels + ".replicas"), advertised)
                .filter(each -> each > 1)
                .min()
                .orElse(1);
    }

    private boolean namesSharing(String labels) {
        String strategy = node.label(labels + STRATEGY);
        return strategy.equals(TIME_SLICING) || strategy.equals(MPS);
    }

    /** 0 where the feature discovery does not run. */
    private long number(String label) {
        return node.label(label).matches("\\d{1,9}") ? Long.parseLong(node.label(label)) : 0;
    }
}
