package io.gpuberth.model.amd;

/**
 * A pod on an AMD node, or being bound to it, with what decides whether a repartition evicts it. It is one pod, not a
 * namespace or a team.
 *
 * @param tolerant it tolerates DCM's taint without a time limit
 * @param leaving it is being deleted
 */
public record Tenant(
        String namespace,
        String name,
        String uid,
        Kind kind,
        boolean usesGpu,
        boolean tolerant,
        boolean leaving,
        boolean running) {

    public enum Kind {
        ORDINARY,
        /** No controller will make it again. */
        BARE,
        DAEMON,
        PLUGIN,
        LABELLER,
        /** DCM itself. */
        MANAGER,
        /** The kubelet runs it from a file, so nothing evicts it. */
        STATIC,
        /** A bind to the node is under way. */
        ARRIVING
    }

    public enum Fate {
        STAYS,
        /** Through the Eviction API, which honours disruption budgets. */
        EVICTED,
        /** By the taint, once the others have gone: they may need a daemon in order to stop. */
        TAINTED_OFF
    }

    public Fate fate() {
        return switch (kind) {
            case STATIC, ARRIVING -> Fate.STAYS;
            case ORDINARY, BARE -> usesGpu || !tolerant ? Fate.EVICTED : Fate.STAYS;
            case DAEMON -> !tolerant ? Fate.TAINTED_OFF : usesGpu ? Fate.EVICTED : Fate.STAYS;
            case PLUGIN, LABELLER, MANAGER -> tolerant ? Fate.STAYS : Fate.TAINTED_OFF;
        };
    }

    /** Whether it reads the partitions only when it starts. */
    public boolean mustRestart() {
        return kind == Kind.PLUGIN || kind == Kind.LABELLER;
    }

    public String key() {
        return namespace + "/" + name;
    }
}
