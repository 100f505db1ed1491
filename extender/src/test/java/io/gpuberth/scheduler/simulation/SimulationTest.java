package io.gpuberth.scheduler.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.scheduler.cache.Telemetry;
import java.util.EnumSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** The properties {@code simulation.first} and {@code simulation.seeds} choose other seeds than CI's. */
@ExtendWith(Silence.class)
class SimulationTest {
    @Test
    void everyPromiseHoldsUnderFaults() {
        long first = Long.getLong("simulation.first", 1);
        long seeds = Long.getLong("simulation.seeds", 500);
        long bound = 0;
        for (long seed = first; seed < first + seeds; seed++) {
            bound += Simulation.run(seed).store.pods().stream()
                    .filter(pod -> !Store.nodeOf(pod).isEmpty())
                    .count();
            if (seed % 10_000 == 0 || seed == first + seeds - 1) {
                System.out.printf("Seeds %d to %d are clean; they ended with %d bound pods%n", first, seed, bound);
            }
        }
    }

    @Test
    void theFirstSeedsMeetEveryFaultAndNeedEveryRepair() {
        Set<Fault> faults = EnumSet.noneOf(Fault.class);
        Set<Telemetry.Repair> repairs = EnumSet.noneOf(Telemetry.Repair.class);
        for (long seed = 1; seed <= 60; seed++) {
            World world = Simulation.run(seed);
            faults.addAll(world.dice.struck());
            world.replicas.forEach(each -> repairs.addAll(each.repairs));
        }
        assertThat(faults).containsExactly(Fault.values());
        assertThat(repairs).containsExactly(Telemetry.Repair.values());
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        for (long seed = 1; seed <= 10; seed++) {
            assertThat(Simulation.run(seed).time.trace())
                    .isEqualTo(Simulation.run(seed).time.trace());
        }
    }
}
