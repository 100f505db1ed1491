package io.gpuberth.scheduler.simulation;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;

/** All the chance in one run. */
final class Dice {
    private final SplittableRandom random;
    private final Set<Fault> possible = EnumSet.noneOf(Fault.class);
    private final Set<Fault> struck = EnumSet.noneOf(Fault.class);

    Dice(long seed) {
        this.random = new SplittableRandom(seed);
    }

    /** Each run has only some kinds of fault, because one kind often hides what another would show. */
    Set<Fault> allowSomeFaults() {
        double share = random.nextDouble(0.15, 0.85);
        for (Fault fault : Fault.values()) {
            if (chance(share)) {
                possible.add(fault);
            }
        }
        return EnumSet.copyOf(possible);
    }

    void stopFaults() {
        possible.clear();
    }

    boolean strikes(Fault fault) {
        boolean strikes = possible.contains(fault) && chance(fault.chance);
        if (strikes) {
            struck.add(fault);
        }
        return strikes;
    }

    Set<Fault> struck() {
        return struck;
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    /** Both ends included. */
    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    /** Milliseconds that fall on either side of each of the protocol's limits: 2 s, 10 s and 30 s. */
    int delay() {
        int scale = between(1, 20);
        return between(1, scale <= 6 ? 300 : scale <= 17 ? 5_000 : scale <= 19 ? 15_000 : 40_000);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    SplittableRandom split() {
        return random.split();
    }
}
