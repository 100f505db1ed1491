package io.gpuberth.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.model.Preemption.Candidate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PreemptionTest {
    private record Running(String uid, int card, int memory, int priority, boolean leaving, Set<String> budgets) {
        Candidate candidate() {
            return new Candidate(uid, priority, leaving, budgets, Set.of(Integer.toString(card)));
        }
    }

    private static Running pod(String uid, int card, int memory, int priority, String... budgets) {
        return new Running(uid, card, memory, priority, false, Set.of(budgets));
    }

    static Stream<Arguments> victims() {
        List<Running> crowd = IntStream.range(0, 16)
                .mapToObj(i -> pod("p" + (char) ('a' + i), i % 4, 4, i % 4 == 2 ? 1 : 5))
                .toList();
        return Stream.of(
                arguments(
                        "only pods of one card",
                        List.of(pod("a", 0, 8, 1), pod("b", 1, 8, 1), pod("c", 0, 8, 1), pod("d", 1, 8, 2)),
                        14,
                        "a c",
                        0),
                arguments(
                        "one pod rather than two",
                        List.of(pod("a", 0, 4, 1), pod("b", 0, 4, 1), pod("c", 0, 8, 1)),
                        8,
                        "c",
                        0),
                arguments(
                        "two low pods rather than one higher",
                        List.of(pod("a", 0, 4, 1), pod("b", 0, 4, 2), pod("c", 0, 8, 3)),
                        8,
                        "b a",
                        0),
                arguments(
                        "a higher pod rather than a broken budget",
                        List.of(pod("a", 0, 16, 1, "none-left"), pod("b", 1, 16, 9)),
                        8,
                        "b",
                        0),
                arguments(
                        "a budget that runs out on the way",
                        List.of(pod("a", 0, 8, 1, "one-left"), pod("b", 0, 8, 1, "one-left")),
                        16,
                        "a b",
                        1),
                arguments(
                        "a pod that is leaving anyway",
                        List.of(pod("a", 0, 16, 1), new Running("b", 1, 16, 9, true, Set.of("none-left"))),
                        8,
                        "b",
                        0),
                arguments("the cheapest card among many pods", crowd, 16, "pc pg pk po", 0));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void victims(String name, List<Running> pods, int wanted, String expected, int violations) {
        Preemption.Eviction eviction = choose(pods, Set.of(), wanted).orElseThrow();

        assertThat(eviction.victims().stream().map(Candidate::uid)).containsExactly(expected.split(" "));
        assertThat(eviction.budgetViolations()).isEqualTo(violations);
    }

    @Test
    void requiredVictimsGoEvenIfTheyFreeNothingUseful() {
        List<Running> pods = List.of(pod("a", 0, 16, 1), pod("b", 1, 2, 1), pod("c", 1, 14, 5));

        assertThat(choose(pods, Set.of(pods.get(1).candidate()), 8).orElseThrow().victims().stream()
                        .map(Candidate::uid))
                .containsExactly("a", "b");
    }

    @Test
    void nobodyIsEvictedInVain() {
        assertThat(choose(List.of(pod("a", 0, 16, 1)), Set.of(), 17)).isEmpty();
    }

    private static Optional<Preemption.Eviction> choose(List<Running> pods, Set<Candidate> required, int wanted) {
        return Preemption.choose(
                pods.stream().map(Running::candidate).toList(),
                required,
                Map.of("one-left", 1, "none-left", 0),
                gone -> pods.stream()
                        .collect(Collectors.groupingBy(
                                Running::card,
                                Collectors.summingInt(pod -> gone.contains(pod.candidate()) ? 0 : pod.memory())))
                        .values()
                        .stream()
                        .anyMatch(used -> used + wanted <= 16));
    }
}
