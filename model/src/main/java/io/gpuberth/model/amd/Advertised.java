package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * How many devices AMD's device plugin advertises on a node, healthy or not.
 *
 * @param plain the count of {@code amd.com/gpu}, the only name under the plugin's {@code single} naming
 * @param named the counts of {@code amd.com/cpx_nps4} and the like, under its {@code mixed} naming; none is 0
 */
public record Advertised(int plain, Map<Mode, Integer> named) {
    public static final Advertised NOTHING = plain(0);

    public static Advertised plain(int count) {
        return new Advertised(count, Map.of());
    }

    public boolean isEmpty() {
        return plain == 0 && named.isEmpty();
    }

    @Override
    public String toString() {
        List<String> parts = new ArrayList<>(plain > 0 ? List.of(plain + " gpu") : List.of());
        new TreeMap<>(named).forEach((mode, count) -> parts.add(count + " " + mode.label()));
        return parts.isEmpty() ? "none" : String.join(" + ", parts);
    }
}
