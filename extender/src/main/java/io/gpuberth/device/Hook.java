package io.gpuberth.device;

import io.gpuberth.kube.MetadataPatch;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import io.gpuberth.model.Device;
import io.gpuberth.model.Pool;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Something optional that a vendor can do. Each kind is an interface of one method, declared here or in the package
 * that calls it, and found with {@link Vendors#hooks} or {@link Vendor#hook}. docs/adding-a-vendor.md lists them.
 */
public interface Hook {
    /** For a vendor that reads objects besides nodes and pods. */
    interface WatchHook extends Hook {
        /** What to watch, which may depend on the objects already read. */
        List<WatchSource> sources(WatchedObjects objects);
    }

    /** For code with keys of its own under {@code gpuberth.io/}. Any other key there draws a warning. */
    interface KeyHook extends Hook {
        Stream<OwnKey> ownKeys();
    }

    /** For a plugin that overwrites what it said of a node before. */
    interface RecallHook extends Hook {
        /**
         * What a vendor remembers of a node.
         *
         * @param seen passed back to the next {@link #recall}
         * @param annotations what the node should carry, so that a restart loses nothing; empty text removes one
         */
        record Recollection(Map<String, String> seen, Map<String, String> annotations) {
            public static final Recollection NONE = new Recollection(Map.of(), Map.of());
        }

        Recollection recall(NodeFacts node, Map<String, String> seenBefore);
    }

    /** For cards that another device plugin can hand out too, under another resource name. */
    interface OverlapHook extends Hook {
        enum Overlap {
            /** The resource is not these cards. */
            NONE,
            /** The pool closes once a pod holds the resource. */
            CLOSE_WHEN_USED,
            /** The pool closes as soon as the node offers the resource. */
            CLOSE_WHEN_OFFERED
        }

        Overlap overlap(Pool pool, String resource);
    }

    /** For a plugin that writes a node in two steps. */
    interface HalfWrittenHook extends Hook {
        /** Why the change since {@code before} looks like only the first step. */
        Optional<Disagreement> halfWritten(NodeFacts before, NodeFacts node);
    }

    /** For a plugin whose pods can show that the node's inventory is wrong. */
    interface ContradictionHook extends Hook {
        Optional<Disagreement> contradiction(Pool pool, NodeFacts node, Collection<PodInfo> bound);
    }

    /** For a plugin that can be told which devices to give. Every vendor with a steerable pool needs it. */
    interface HandOffHook extends Hook {
        HandOff handOff();
    }

    /** For a plugin that finds its pod through a lock on the node. */
    interface NodeLockHook extends Hook {
        NodeLock nodeLock();
    }

    /** For a plugin that needs a write on the bound pod, which a Binding cannot make. */
    interface FollowUpHook extends Hook {
        /** Empty once nothing is left to write. */
        MetadataPatch followUp(PodFacts pod);
    }

    /** For a plugin that can keep a live kubelet from admitting a pod for longer than {@link #USUAL}. */
    interface AdmissionTimeHook extends Hook {
        /** By then Kubernetes has marked a silent node as unreachable, and sends it no more pods. */
        Duration USUAL = Duration.ofSeconds(60);

        /** A deleted pod is kept this long, since the plugin may still be called for it. */
        Duration longestAdmission(Pool pool);
    }

    /** For a plugin whose devices can be replicas of cards. */
    interface ReplicaHook extends Hook {
        /** How many cards the pool's replicas are of, or 0 if that is unknown. */
        long cardsBehind(NodeFacts node, Pool pool);
    }

    /** For a plugin whose ids are positions, which shift when a device is lost. */
    interface RenumberingHook extends Hook {
        /** The device that may now be the one that had this id, which the pool lacks. */
        Device renumbered(String id, Pool pool);
    }

    /** For a plugin that gives each card an index besides its id, by which it can be cordoned. */
    interface CardIndexHook extends Hook {
        /** By device id. The parts of a split card share an index. */
        Map<String, Integer> cardIndexes(NodeFacts node, Pool pool);
    }

    /** For a vendor that closes nodes while binds run: bind reads the Node afresh before it gives a pod such devices. */
    interface RecheckHook extends Hook {
        boolean mayCloseDuringBind(Pool pool);
    }
}
