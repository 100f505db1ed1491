package io.gpuberth.model.replay;

import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Strategy;
import io.gpuberth.model.policy.Census;
import io.gpuberth.model.policy.Policies;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;

/** A policy that a {@link Replay} can run: one of Berth's own, or a baseline to compare them with. */
public enum Contender {
    LEAST_WASTE,
    BINPACK,
    SPREAD,
    FGD,
    BEST_FIT,
    RANDOM;

    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public static Optional<Contender> named(String label) {
        return Arrays.stream(values())
                .filter(each -> each.label().equalsIgnoreCase(label.strip()))
                .findFirst();
    }

    public static List<String> labels() {
        return Arrays.stream(values()).map(Contender::label).toList();
    }

    /** The placer for each pod in turn. Only {@code fgd} is shown the list of pods. */
    Supplier<ReplayPolicy> replayPolicies(List<NodeState> nodes, List<Demand> pods, Census placed, Random random) {
        return switch (this) {
            case LEAST_WASTE ->
                () -> new ReplayPolicy.BerthPolicy(
                        new Policies(Strategy.LEAST_WASTE, Strategy.LEAST_WASTE, placed.mix()));
            case BINPACK -> always(new ReplayPolicy.BerthPolicy(new Policies(Strategy.BINPACK, Strategy.BINPACK)));
            case SPREAD -> always(new ReplayPolicy.BerthPolicy(new Policies(Strategy.SPREAD, Strategy.SPREAD)));
            case FGD -> always(new FragmentationGradientDescent(pods));
            case BEST_FIT -> always(BestFitPolicy.among(nodes));
            case RANDOM -> always(new ReplayPolicy.RandomPolicy(random));
        };
    }

    private static Supplier<ReplayPolicy> always(ReplayPolicy replayPolicy) {
        return () -> replayPolicy;
    }
}
