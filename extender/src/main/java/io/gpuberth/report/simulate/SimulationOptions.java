package io.gpuberth.report.simulate;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.model.replay.Contender;
import io.gpuberth.model.replay.Replay;
import io.gpuberth.model.replay.Workload;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The flags of {@code berth simulate}, checked.
 *
 * @param load null to offer each pod once, in order
 * @param additions each as LIKE=COUNT
 */
public record SimulationOptions(
        List<Contender> contenders,
        List<Long> seeds,
        @Nullable Double load,
        List<String> additions) {
    private static final Pattern SEEDS = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18}))?");
    private static final Pattern ADDITION = Pattern.compile("(.+)=([1-9]\\d{0,8})");
    private static final int MAX_SEEDS = 10_000;
    private static final int MAX_LOAD = 10;
    private static final double DEFAULT_LOAD = 1.3;

    public static SimulationOptions parse(
            List<String> policies, String seeds, @Nullable Double load, boolean inOrder, List<String> additions) {
        return new SimulationOptions(contenders(policies), seeds(seeds), load(load, inOrder), additions);
    }

    public PolicyComparison on(SimulationInput input, boolean schedulerPlacesCpuPods) {
        if (load != null && input.workload().arrivalsAt(load) > Workload.MAX_ARRIVALS) {
            throw new BadInput("reaching this load takes more than " + Workload.MAX_ARRIVALS
                    + " of these pods; lower --load or use --in-order");
        }
        List<Replay> replays = new ArrayList<>(List.of(input.replay(List.of(), load, schedulerPlacesCpuPods)));
        if (!additions.isEmpty()) {
            replays.add(input.replay(added(input), load, schedulerPlacesCpuPods));
        }
        return new PolicyComparison(replays, contenders, seeds);
    }

    private static List<Contender> contenders(List<String> policies) {
        Set<Contender> chosen = new LinkedHashSet<>();
        for (String name : policies) {
            if (name.strip().equalsIgnoreCase("all")) {
                chosen.addAll(List.of(Contender.values()));
            } else {
                chosen.add(Contender.named(name)
                        .orElseThrow(() -> new BadInput("--policy: " + Text.quote(name) + " is not one of "
                                + String.join(", ", Contender.labels()) + ", all")));
            }
        }
        return chosen.isEmpty() ? List.of(Contender.LEAST_WASTE) : List.copyOf(chosen);
    }

    private static List<Long> seeds(String seeds) {
        Set<Long> chosen = new LinkedHashSet<>();
        for (String part : seeds.split(",", -1)) {
            Matcher range = SEEDS.matcher(part.strip());
            if (!range.matches()) {
                throw new BadInput("--seeds: " + Text.quote(part) + " is not a number or a range such as 42-51");
            }
            long first = Long.parseLong(range.group(1));
            long last = range.group(2) == null ? first : Long.parseLong(range.group(2));
            if (last < first || chosen.size() + last - first >= MAX_SEEDS) {
                throw new BadInput("--seeds: " + Text.quote(part) + " must count upwards, to at most " + MAX_SEEDS
                        + " seeds in all");
            }
            LongStream.rangeClosed(first, last).forEach(chosen::add);
        }
        return List.copyOf(chosen);
    }

    private static @Nullable Double load(@Nullable Double load, boolean inOrder) {
        if (load == null) {
            return inOrder ? null : DEFAULT_LOAD;
        }
        if (inOrder) {
            throw new BadInput("--in-order offers each pod once, so it cannot be used with --load");
        }
        if (!(load > 0 && load <= MAX_LOAD)) {
            throw new BadInput("--load: " + load + " is not above 0 and at most " + MAX_LOAD + "; 1.3 means 130%");
        }
        return load;
    }

    private List<ReplayNode> added(SimulationInput input) {
        List<ReplayNode> added = new ArrayList<>();
        for (String addition : additions) {
            Matcher parts = ADDITION.matcher(addition);
            if (!parts.matches() || added.size() + Integer.parseInt(parts.group(2)) > Limits.NODES_PER_REQUEST) {
                throw new BadInput("--add-nodes: " + Text.quote(addition)
                        + " is not a node or model, then = and a count from 1 to " + Limits.NODES_PER_REQUEST
                        + ", such as T4=10");
            }
            try {
                added.addAll(Collections.nCopies(
                        Integer.parseInt(parts.group(2)),
                        input.nodeLike(parts.group(1)).copy()));
            } catch (BadInput e) {
                throw e.in("--add-nodes");
            }
        }
        return added;
    }
}
