package io.gpuberth.device.amd.partition;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** Repartitioning against a real API server and controller manager, which all the scenarios share. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 4, unit = TimeUnit.MINUTES)
class PartitionIT {
    private AmdLab lab;

    @BeforeAll
    void start() {
        lab = new AmdLab();
    }

    @AfterEach
    void clear() {
        lab.clear();
    }

    @AfterAll
    void stop() {
        if (lab != null) {
            lab.close();
        }
    }

    @Nested
    class ByCommand extends RepartitionScenarios {
        ByCommand() {
            super(PartitionIT.this.lab);
        }
    }

    @Nested
    class BeforeARun extends PreparationScenarios {
        BeforeARun() {
            super(PartitionIT.this.lab);
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class OnDemand extends OnDemandScenarios {
        OnDemand() {
            super(PartitionIT.this.lab);
        }
    }
}
