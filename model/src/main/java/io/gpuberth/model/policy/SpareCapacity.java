package io.gpuberth.model.policy;

import io.gpuberth.model.Load;

/**
 * What is left on one open device, or summed over those of a pool. All amounts are in devices.
 *
 * @param free what is not allocated
 * @param reachable the part of that which cores and slots leave within reach
 * @param usable what future pods can make of it
 * @param price of all that is free
 */
record SpareCapacity(int devices, int idle, double free, double reachable, double usable, double price) {
    static final SpareCapacity NONE = new SpareCapacity(0, 0, 0, 0, 0, 0);

    static SpareCapacity of(Load capacity, Load used, DeviceKindValue kindValue) {
        if (used.slots() == 0) {
            return new SpareCapacity(1, 1, 1, 1, 1, kindValue.price());
        }
        double free = Math.max(0, 1 - used.shareOf(capacity));
        double reachable = Math.max(0, 1 - Kind.fill(used, capacity));
        return new SpareCapacity(1, 0, free, reachable, kindValue.usable(reachable), kindValue.price() * free);
    }

    SpareCapacity plus(SpareCapacity other) {
        return new SpareCapacity(
                devices + other.devices,
                idle + other.idle,
                free + other.free,
                reachable + other.reachable,
                usable + other.usable,
                price + other.price);
    }

    SpareCapacity minus(SpareCapacity other) {
        return new SpareCapacity(
                devices - other.devices,
                idle - other.idle,
                free - other.free,
                reachable - other.reachable,
                usable - other.usable,
                price - other.price);
    }

    /** @param fed how many devices the node's free CPU and memory could keep busy */
    double waste(DeviceKindValue kindValue, double fed) {
        return free - usable * (1 - kindValue.discount(idle, devices)) + stranded(fed);
    }

    /** The excess over what is fed, with its corner rounded, because pods differ from the mean. */
    double stranded(double fed) {
        if (fed <= 0) {
            return reachable;
        }
        double hunger = (reachable / fed) * (reachable / fed);
        return reachable - reachable / Math.sqrt(Math.sqrt(1 + hunger * hunger));
    }
}
