package io.gpuberth.device;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Quantity;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Need;
import io.gpuberth.model.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads the limits of a container, for vendors. */
public final class ContainerLimits {
    /** No card has this many MiB, so the pod's author meant bytes. */
    private static final long SURELY_BYTES = 1_000_000;

    private ContainerLimits() {}

    /** The limit, or 0 when it is absent. One above {@code max} is a fault and reads as {@code max}. */
    public static int of(PodSpec.Container container, String resource, int max, Consumer<String> faults) {
        long amount = whole(container, resource, faults);
        if (amount > max && isReadable(container, resource)) {
            faults.accept(limit(container, resource) + " is more than the most that can be asked for, " + max);
        }
        return (int) Math.min(amount, max);
    }

    /** A memory limit that counts units. {@code advice} turns the bytes that were meant into what to write. */
    public static long memory(
            PodSpec.Container container, String resource, Function<Long, String> advice, Consumer<String> faults) {
        long amount = whole(container, resource, faults);
        if (amount >= SURELY_BYTES && isReadable(container, resource)) {
            faults.accept(limit(container, resource) + " is a size in bytes; " + advice.apply(amount));
        }
        return Math.min(amount, SURELY_BYTES);
    }

    /** How many units hold these bytes. */
    public static long inUnits(long bytes, long unitBytes) {
        return (bytes + unitBytes - 1) / unitBytes;
    }

    /** Whole devices of one resource, for every container that asks; empty when none does. */
    public static Optional<Need> wholeDevices(
            PodFacts pod, String resource, Selector selector, Consumer<String> faults) {
        List<Ask> asks = new ArrayList<>();
        for (PodSpec.Container container : pod.spec().containers()) {
            int count = of(container, resource, Limits.DEVICES_PER_NODE, faults);
            if (count > 0) {
                asks.add(Ask.whole(container.name(), container.lifetime(), count));
            }
        }
        return asks.isEmpty() ? Optional.empty() : Optional.of(new Need(resource, List.copyOf(asks), selector));
    }

    /** Whether the container has a limit on the resource that is not plainly 0. */
    public static boolean asks(PodSpec.Container container, String resource) {
        return whole(container, resource, fault -> {}) > 0;
    }

    /** A bound pod holds its limit however it is written, so one that cannot be read is as large as any. */
    private static long whole(PodSpec.Container container, String resource, Consumer<String> faults) {
        String text = container.limits().get(resource);
        try {
            return text == null ? 0 : Quantity.whole(text);
        } catch (BadInput e) {
            faults.accept(limit(container, resource) + " is not a whole number");
            return roundedUp(String.valueOf(text));
        }
    }

    private static boolean isReadable(PodSpec.Container container, String resource) {
        List<String> faults = new ArrayList<>();
        whole(container, resource, faults::add);
        return faults.isEmpty();
    }

    private static long roundedUp(String text) {
        try {
            return Quantity.units(text);
        } catch (BadInput unreadable) {
            return Quantity.MAX;
        }
    }

    private static String limit(PodSpec.Container container, String resource) {
        return resource + ": " + Text.line(container.limits().getOrDefault(resource, ""), 32) + " in container "
                + Text.quote(container.name());
    }
}
