package io.gpuberth.scheduler.evaluate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.model.Allocation;
import java.util.List;
import org.junit.jupiter.api.Test;

class MovePlanTest {
    @Test
    void onlyTheLastRunOffTheNodeCompletesTheWaitingPodsRoom() {
        List<MovePlan.PodMove> moves = List.of(move("x", "y"), move("room", "x"), move("z", "y"), move("room", "z"));
        MovePlan plan = new MovePlan(moves, List.of(), 0, "room", false, List.of());

        assertThat(plan.runs()).extracting(plan::completesRoom).containsExactly(false, false, false, true);
    }

    private static MovePlan.PodMove move(String from, String to) {
        return new MovePlan.PodMove(null, from, to, new Allocation(List.of()));
    }
}
