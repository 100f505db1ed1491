package io.gpuberth.model.amd;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The devices that a node's plugin offers, healthy or not.
 *
 * @param plain under the one name of the {@code single} strategy
 * @param named under the names of the {@code mixed} strategy; no count is 0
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
