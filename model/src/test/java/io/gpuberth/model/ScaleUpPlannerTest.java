package io.gpuberth.model;

import static io.gpuberth.model.Builders.GPU;
import static io.gpuberth.model.Builders.app;
import static io.gpuberth.model.Builders.cards;
import static io.gpuberth.model.Builders.demand;
import static io.gpuberth.model.Builders.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.model.quota.QuotaHeadroom;
import io.gpuberth.model.quota.QuotaResource;
import io.gpuberth.model.scaleup.ScaleUpPlan;
import io.gpuberth.model.scaleup.ScaleUpPlanner;
import io.gpuberth.model.scaleup.UnplacedPods;
import io.gpuberth.model.scaleup.UnplacedPods.Room;
import io.gpuberth.model.scaleup.UnplacedPods.Ties;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ScaleUpPlannerTest {
    private static final Map<String, NodeState> TEMPLATES =
            Map.of("one-card", node(cards(0)), "two-cards", node(cards(0, 0)));

    @Test
    void sharesArePackedOnTheLargestKindOfNode() {
        assertThat(plan(pods(9, 8, "one-card", "two-cards"))).isEqualTo(new ScaleUpPlan(List.of(0, 0, 0), List.of(9)));
    }

    @Test
    void smallPodsFillTheGapsOnNodesThatTheyMayUse() {
        assertThat(plan(pods(2, 10, "one-card"), pods(2, 6, "one-card"), pods(1, 1, "two-cards")))
                .isEqualTo(new ScaleUpPlan(List.of(0, 0, 2), List.of(2, 2, 1)));
    }

    @Test
    void roomThatExistsIsCountedOnce() {
        UnplacedPods pod = new UnplacedPods(
                1,
                demand(app("a", 8)),
                "ns",
                QuotaHeadroom.UNLIMITED,
                Map.of("n", new Room(node(cards(8)), DeviceAffinity.NONE, false)),
                Set.of("one-card"),
                "",
                Ties.NONE);

        assertThat(plan(pod, pod)).isEqualTo(new ScaleUpPlan(List.of(1), List.of(0, 1)));
    }

    @Test
    void aPodThatFitsNoEmptyNodeGetsNone() {
        assertThat(plan(pods(1, 17, "two-cards"), pods(1, 1))).isEqualTo(new ScaleUpPlan(List.of(), List.of(0, 0)));
    }

    @Test
    void aQuotaIsSharedByThePodsOfItsNamespace() {
        QuotaHeadroom forTwo = new QuotaHeadroom(
                Map.of(new QuotaResource("memory", GPU, Shortfall.Unit.MEMORY), new QuotaHeadroom.Balance(0, 40)));
        UnplacedPods five =
                new UnplacedPods(5, demand(app("a", 16)), "ns", forTwo, Map.of(), Set.of("one-card"), "", Ties.NONE);

        assertThat(plan(five, five)).isEqualTo(new ScaleUpPlan(List.of(0, 0), List.of(2, 0)));
    }

    @Test
    void podsThatRepelEachOtherGetANodeEach() {
        assertThat(plan(new UnplacedPods(
                                3,
                                demand(app("a", 1)),
                                "ns",
                                QuotaHeadroom.UNLIMITED,
                                Map.of(),
                                Set.of("two-cards"),
                                "port 80",
                                Ties.NONE))
                        .nodes())
                .hasSize(3);
    }

    @Test
    void earlierGroupsGetTheNodesUpToTheLimit() {
        assertThat(plan(pods(4, 16, "one-card"), pods(4, 16, "one-card")))
                .isEqualTo(new ScaleUpPlan(List.of(0, 0, 0, 0, 1), List.of(4, 1)));
    }

    @Test
    void aGroupThatCannotStartLeavesItsQuotaToLaterPods() {
        assertThat(plan(underQuota(3, "g", 40), underQuota(2, "h", 40)))
                .isEqualTo(new ScaleUpPlan(List.of(1, 1), List.of(0, 2)));
    }

    @Test
    void aGroupBeyondTheLimitGetsNodesOnlyIfItCouldStart() {
        assertThat(plan(underQuota(7, "g", 7 * 16))).isEqualTo(new ScaleUpPlan(List.of(0, 0, 0, 0, 0), List.of(5)));
        assertThat(plan(underQuota(7, "g", 6 * 16))).isEqualTo(new ScaleUpPlan(List.of(), List.of(0)));
    }

    private static UnplacedPods underQuota(int count, String group, long left) {
        QuotaHeadroom headroom = new QuotaHeadroom(
                Map.of(new QuotaResource("memory", GPU, Shortfall.Unit.MEMORY), new QuotaHeadroom.Balance(0, left)));
        return new UnplacedPods(
                count,
                demand(app("a", 16)),
                "ns",
                headroom,
                Map.of(),
                Set.of("one-card"),
                "",
                new Ties(group, Set.of(), Set.of(), false));
    }

    private static UnplacedPods pods(int count, long memory, String... templates) {
        return new UnplacedPods(
                count,
                demand(app("a", memory)),
                "ns",
                QuotaHeadroom.UNLIMITED,
                Map.of(),
                Set.of(templates),
                "",
                Ties.NONE);
    }

    private static ScaleUpPlan plan(UnplacedPods... groups) {
        return ScaleUpPlanner.plan(List.of(groups), TEMPLATES, 5);
    }
}
