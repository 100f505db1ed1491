package io.gpuberth.scheduler.simulation;

import static io.gpuberth.testkit.PodFixture.placedByGpushare;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.scheduler.extender.VerbResponse;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Card 0 holds "large" (10 of 16); card 1 holds "small" (4) and "medium" (6). The new pod has priority 100. */
class PreemptTest extends Scripted {
    private final Map<String, JsonNode> tenants = new HashMap<>();

    @BeforeEach
    void twoPartlyUsedCards() {
        world.addNode(NodeFixture.gpushare("n", 2, 16));
        tenant("large", 0, 10, 10);
        tenant("small", 1, 4, 1);
        tenant("medium", 1, 6, 5);
    }

    @Test
    void victimsThatFreeNoCardAreReplacedByTheLeastHarmfulThatDo() {
        assertThat(victims(urgent(12), "small")).containsExactly("medium");
    }

    @Test
    void twoVictimsOfLowPriorityGoBeforeOneOfHigherAndTheHigherIsListedFirst() {
        assertThat(victims(urgent(16), "small")).containsExactly("medium", "small");
    }

    @Test
    void anEmptyListOfVictimsIsFilledIn() {
        assertThat(victims(urgent(10))).containsExactly("small");
    }

    @Test
    void aBudgetSparesItsPodWhenAnotherWillDo() {
        budget("medium");

        assertThat(victims(urgent(12), "medium")).containsExactly("large");
    }

    @Test
    void aBudgetThatMustBeBrokenIsCounted() {
        budget("medium");
        budget("large");

        assertThat(answer(urgent(12), "small").path("NumPDBViolations").asInt()).isEqualTo(1);
    }

    @Test
    void theSchedulersVictimsStayWhenMoreThanResourcesMayBeInTheWay() {
        PodFixture spread = urgent(12).spec("topologySpreadConstraints", List.of(Map.of("maxSkew", 1)));

        assertThat(victims(spread, "small")).containsExactly("medium", "small");
    }

    @Test
    void aVictimThatFreesCpuIsNotDroppedForOneThatFreesOnlyACard() {
        tenants.put("hog", running(pod("hog", "cpu", 60).spec("nodeName", "n").spec("priority", 2)));

        assertThat(victims(urgent(12).limit("cpu", 8), "hog", "small")).containsExactly("medium", "hog");
    }

    @Test
    void aNodeWhereOnlyEqualOrHigherPodsWouldHelpIsLeftOut() {
        assertThat(answer(urgent(12).spec("priority", 5), "small").isMissingNode())
                .isTrue();
    }

    @Test
    void aVictimThatTheReplicaHasNotSeenIsKeptWithTheOthersAndCountsAsABrokenBudget() {
        tenants.put("unseen", Json.object().set("metadata", Json.object().put("uid", "unseen-uid")));

        assertThat(victims(urgent(12), "unseen", "small")).containsExactly("unseen", "medium", "small");
        assertThat(answer(pod("next", Keys.GPU_MEM, 6).spec("priority", 100), "unseen")
                        .path("NumPDBViolations")
                        .asInt())
                .isEqualTo(1);
    }

    @Test
    void aNodeIsLeftOutIfAVictimThatMustBeKeptIsNotOfLowerPriority() {
        PodFixture spread =
                urgent(12).spec("priority", 6).spec("topologySpreadConstraints", List.of(Map.of("maxSkew", 1)));

        assertThat(answer(spread, "large").isMissingNode()).isTrue();
    }

    @Test
    void aPodOnAnUnknownCardIsEvictedToFreeThemAll() {
        tenants.put("stray", running(pod("stray", Keys.GPU_MEM, 5).spec("nodeName", "n")));

        assertThat(victims(urgent(6))).containsExactly("stray");
    }

    @Test
    void aBudgetCoversItsPodByAnyKindOfSelector() {
        budget("medium", "Exists");
        assertThat(answer(urgent(12)).path("NumPDBViolations").asInt()).isEqualTo(1);
    }

    @Test
    void aBudgetThatOnlyExcludesCoversTheOtherPods() {
        budget("large", "NotIn", "large");
        assertThat(victims(urgent(12))).containsExactly("large");
    }

    @Test
    void aNodeThatNeedsNoVictimIsLeftOut() {
        assertThat(answer(urgent(6)).isMissingNode()).isTrue();
    }

    @Test
    void freedRoomIsKeptForTheNominatedPodFromAllButHigherPriority() {
        JsonNode nominated = add(urgent(12));
        store.edit(nominated, it -> it.withObjectProperty("status").put("nominatedNodeName", "n"));
        store.delete(tenants.get("medium"));
        JsonNode equal = add(pod("equal", Keys.GPU_MEM, 12).spec("priority", 100));
        JsonNode higher = add(pod("higher", Keys.GPU_MEM, 12).spec("priority", 101));
        JsonNode beside = add(pod("beside", Keys.GPU_MEM, 6));
        Instance replica = ready();

        assertThat(refusal(replica, equal, "n")).contains("kept for a pod that was nominated");
        assertThat(outcome(replica.bind(equal, "n"))).contains("kept for a pod that was nominated");
        assertThat(refusal(replica, higher, "n")).isEmpty();
        assertThat(outcome(replica.bind(beside, "n"))).isEmpty();
        assertThat(outcome(replica.bind(nominated, "n"))).isEmpty();
    }

    @Test
    void theRoomIsStillKeptWhileTheNominatedPodsBindQueuesBehindAnother() {
        JsonNode nominated = add(urgent(12));
        store.edit(nominated, it -> it.withObjectProperty("status").put("nominatedNodeName", "n"));
        store.delete(tenants.get("medium"));
        JsonNode lower = add(pod("lower", Keys.GPU_MEM, 12));
        Instance replica = ready();
        replica.connection.lag(WatchSource.PODS, 500);

        CompletableFuture<String> earlier = replica.bind(lower, "n");
        time.run(100);
        CompletableFuture<String> later = replica.bind(nominated, "n");

        assertThat(outcome(earlier)).contains("kept for a pod that was nominated");
        assertThat(outcome(later)).isEmpty();
    }

    private static PodFixture urgent(int memory) {
        return pod("urgent", Keys.GPU_MEM, memory).spec("priority", 100);
    }

    private void tenant(String name, int card, int memory, int priority) {
        tenants.put(
                name,
                running(placedByGpushare(name, "n", card, memory)
                        .spec("priority", priority)
                        .label("app", name)));
    }

    private void budget(String app) {
        budget(app, "In", app);
    }

    private void budget(String name, String operator, String... values) {
        ObjectNode budget = Json.object().put("kind", "PodDisruptionBudget");
        budget.putObject("metadata").put("namespace", "default").put("name", name);
        ObjectNode term = budget.withArray("/spec/selector/matchExpressions").addObject();
        Stream.of(values)
                .forEach(term.put("key", "app").put("operator", operator).putArray("values")::add);
        budget.putObject("status").put("disruptionsAllowed", 0);
        store.create(budget);
    }

    private JsonNode answer(PodFixture pod, String... proposed) {
        ObjectNode request = Json.object().set("Pod", add(pod));
        ArrayNode victims = request.withArray("/NodeNameToMetaVictims/n/Pods");
        Stream.of(proposed).forEach(name -> victims.addObject().put("UID", Store.uid(tenants.get(name))));
        VerbResponse reply = ready().replica.verbs().preempt(Json.MAPPER.writeValueAsBytes(request));
        assertThat(reply.error()).isEmpty();
        return Instance.read(reply).path("NodeNameToMetaVictims").path("n");
    }

    private List<String> victims(PodFixture pod, String... proposed) {
        Map<String, String> names = new HashMap<>();
        tenants.forEach((name, tenant) -> names.put(Store.uid(tenant), name));
        return answer(pod, proposed).findValuesAsString("UID").stream()
                .map(names::get)
                .toList();
    }
}
