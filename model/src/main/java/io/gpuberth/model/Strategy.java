package io.gpuberth.model;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The name of a placement policy, as a setting, a node's label or a pod's annotation gives it. */
public enum Strategy {
    LEAST_WASTE,
    BINPACK,
    SPREAD;

    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    public static Optional<Strategy> named(String label) {
        return Arrays.stream(values())
                .filter(each -> each.label().equalsIgnoreCase(label.strip()))
                .findFirst();
    }

    public static List<String> labels() {
        return Arrays.stream(values()).map(Strategy::label).toList();
    }
}
