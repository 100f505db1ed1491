package io.gpuberth.scheduler.simulation;

import java.util.Optional;
import java.util.function.Supplier;

/** One run, wholly decided by its seed: a while of faults, then calm until everything has come to rest. */
final class Simulation {
    private static final long FAULTS_FOR = SimulatedWorkload.SPAN + 8_000;

    /** Room for the longest delay, an audit and an intent's expiry, and less than a refused pod's sleep. */
    private static final long SETTLES_WITHIN = 240_000;

    private Simulation() {}

    /** Throws an {@link AssertionError} with the seed and the trace if a promise is broken. */
    static World run(long seed) {
        World world = new World(seed);
        try {
            if (seed % 3 == 0) {
                makeRoom(world);
            } else {
                play(world);
            }
            return world;
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("seed " + seed + ": " + e.getMessage() + "\n" + world.time.trace(), e);
        }
    }

    private static void play(World world) {
        world.time.note("faults: {}", world.dice.allowSomeFaults());
        Checks checks = new Checks(world);
        checks.enforceQuota(SimulatedWorkload.LIMITED_NAMESPACE, SimulatedWorkload.QUOTA_MIB);
        checks.enforceDeviceAffinity();
        checks.enforceWholeGroups();
        new Scheduler(world).start();
        new SimulatedWorkload(world).start();
        startReplicas(world);
        settle(world, checks::unsettled);
    }

    private static void makeRoom(World world) {
        Checks checks = new Checks(world);
        RoomWorkload workload = new RoomWorkload(world);
        new Scheduler(world).start();
        startReplicas(world);
        workload.fill();
        world.time.note("faults: {}", world.dice.allowSomeFaults());
        workload.start();
        settle(world, () -> checks.unsettled().or(workload::unsettled));
    }

    private static void startReplicas(World world) {
        for (int i = world.dice.chance(0.3) ? 3 : 2; i > 0; i--) {
            world.startReplica();
        }
    }

    private static void settle(World world, Supplier<Optional<String>> unsettled) {
        world.time.run(FAULTS_FOR);
        world.dice.stopFaults();
        world.time.note("the faults stop");
        for (Optional<String> why = unsettled.get(); why.isPresent(); why = unsettled.get()) {
            if (world.time.now() > FAULTS_FOR + SETTLES_WITHIN) {
                throw new AssertionError("long after the faults, " + why.get());
            }
            world.time.run(12_000);
        }
    }
}
