package io.gpuberth.model.policy;

import java.util.Arrays;

/** What free room on one kind of device is worth to the pods that it can expect. All amounts are in devices. */
final class DeviceKindValue {
    /** The mix counts for half at this many pods. The rest is the belief that only whole devices are of use. */
    private static final double PODS_FOR_HALF_TRUST = 8;

    /** Among leftovers of equal worth, favours those that more pods fit. */
    private static final double MISFIT_WEIGHT = 0.05;

    /** A pod that needs several devices needs only some node to have them, so each node counts for little. */
    private static final double GROUP_WEIGHT = 0.08;

    /** An untouched node is worth keeping even while no pod asks for all of one. */
    private static final double UNTOUCHED_WEIGHT = 0.005;

    private static final int LARGEST_GROUP = 16;

    static final DeviceKindValue UNKNOWN =
            new DeviceKindValue(new ExpectedPods(), new LeftoverValues(new long[LeftoverValues.STEPS]), 0, 0);

    private final LeftoverValues leftovers;
    private final double price;
    private final double[] usable = new double[LeftoverValues.STEPS + 1];
    private final double[] discount = new double[LARGEST_GROUP + 1];

    /** The pods that could go on this kind. */
    static final class ExpectedPods {
        private final long[] podsBySize = new long[LeftoverValues.STEPS + 1];
        private final long[] demandByCount = new long[LARGEST_GROUP + 1];

        /**
         * Sizes count in full wherever they could go. Were they weighted by where they are likely to, a size would
         * have a different price on each kind, and pods would chase the difference.
         *
         * @param podsPerDevice those that one device of this kind can expect, in any unit
         */
        void add(int count, int size, long pods, long podsPerDevice) {
            podsBySize[size] += pods * count;
            demandByCount[Math.min(count, LARGEST_GROUP)] += podsPerDevice * count * size;
        }

        long demand() {
            return Arrays.stream(demandByCount).sum();
        }

        long[] bySize() {
            return Arrays.copyOf(podsBySize, LeftoverValues.STEPS);
        }
    }

    DeviceKindValue(ExpectedPods expectedPods, LeftoverValues leftovers, long podsSeen, double price) {
        this.leftovers = leftovers;
        this.price = price;
        double trust = podsSeen / (podsSeen + PODS_FOR_HALF_TRUST);
        double pods = Math.max(1, Arrays.stream(expectedPods.podsBySize).sum());
        double misfits = 1;
        for (int room = 1; room <= LeftoverValues.STEPS; room++) {
            misfits -= expectedPods.podsBySize[room] / pods;
            usable[room] = trust * leftovers.worth(room) - MISFIT_WEIGHT * misfits * room / LeftoverValues.STEPS;
        }
        double demand = Math.max(1, expectedPods.demand());
        for (int idle = LARGEST_GROUP - 1; idle >= 1; idle--) {
            discount[idle] = discount[idle + 1] + GROUP_WEIGHT * expectedPods.demandByCount[idle + 1] / demand;
        }
        discount[0] = discount[1];
    }

    LeftoverValues leftovers() {
        return leftovers;
    }

    /** What taking one device of this kind costs, above the kind that is least in demand. */
    double price() {
        return price;
    }

    /** What future pods can make of a device in use that has this share left. */
    double usable(double left) {
        return usable[LeftoverValues.steps(left)];
    }

    /** The part of a node's usable room that is written off because too few of its devices are idle. */
    double discount(int idle, int devices) {
        return discount[Math.min(idle, LARGEST_GROUP)] + (idle < devices ? UNTOUCHED_WEIGHT : 0);
    }
}
