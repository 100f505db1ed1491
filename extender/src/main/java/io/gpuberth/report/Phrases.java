package io.gpuberth.report;

import java.util.Collection;
import java.util.stream.Collectors;

/** Pieces of the sentences in reports. */
public final class Phrases {
    private Phrases() {}

    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** The first few, and how many more. */
    public static String some(Collection<String> names, int most) {
        String shown = names.stream().limit(most).collect(Collectors.joining(", "));
        return names.size() <= most ? shown : shown + " and " + (names.size() - most) + " more";
    }
}
