package io.gpuberth.device;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Quantity;
import io.gpuberth.input.Text;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import io.gpuberth.model.Strategy;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The annotations by which a pod chooses devices and policies, whatever its vendor. */
public final class SelectionAnnotations {
    public static final String USE = "gpuberth.io/use-devices";
    public static final String NOUSE = "gpuberth.io/nouse-devices";
    public static final String MIN_MEMORY = "gpuberth.io/min-device-memory";
    public static final String NODE_POLICY = "hami.io/node-scheduler-policy";
    public static final String DEVICE_POLICY = "hami.io/gpu-scheduler-policy";

    private static final String TOPOLOGY = "topology-aware";
    private static final String MUTEX = "mutex";
    private static final String NUMA = "numa";
    private static final List<String> MODIFIERS = List.of(TOPOLOGY, MUTEX, NUMA);

    private SelectionAnnotations() {}

    static Selector narrow(Selector selector, PodFacts pod, Consumer<String> faults) {
        return selector.withIds(Text.list(pod.annotation(USE)), Text.list(pod.annotation(NOUSE)))
                .withMinMemory(minMemory(pod, faults))
                .withUnusedOnly(devicePolicies(pod).contains(MUTEX));
    }

    static Preference preference(PodFacts pod, Consumer<String> faults) {
        String named = pod.annotation(NODE_POLICY);
        Optional<Strategy> amongNodes = Strategy.named(named);
        if (amongNodes.isEmpty() && !named.isBlank()) {
            faults.accept(unknown(NODE_POLICY, named, Strategy.labels()));
        }
        Strategy amongDevices = null;
        boolean numaFirst = false;
        List<String> chain = devicePolicies(pod);
        for (String word : chain) {
            Optional<Strategy> strategy = Strategy.named(word);
            if (strategy.isEmpty() && !MODIFIERS.contains(word)) {
                faults.accept(unknown(
                        DEVICE_POLICY,
                        word,
                        Stream.concat(Strategy.labels().stream(), MODIFIERS.stream())
                                .toList()));
            }
            numaFirst |= word.equals(NUMA) && amongDevices == null;
            amongDevices = amongDevices == null ? strategy.orElse(null) : amongDevices;
        }
        return new Preference(amongNodes.orElse(null), amongDevices, numaFirst, chain.contains(TOPOLOGY));
    }

    private static List<String> devicePolicies(PodFacts pod) {
        return List.copyOf(Text.list(pod.annotation(DEVICE_POLICY).toLowerCase(Locale.ROOT)));
    }

    private static long minMemory(PodFacts pod, Consumer<String> faults) {
        String text = pod.annotation(MIN_MEMORY);
        try {
            long bytes = text.isBlank() ? 0 : Quantity.units(text);
            if (bytes > 0 && bytes < 1_000_000) {
                faults.accept(
                        "annotation " + MIN_MEMORY + ": " + Text.quote(text) + " counts bytes; add a unit, as in 24Gi");
            }
            return bytes;
        } catch (BadInput e) {
            faults.accept(e.in("annotation " + MIN_MEMORY).getMessage());
            return 0;
        }
    }

    private static String unknown(String key, String value, List<String> allowed) {
        return "annotation " + key + ": " + Text.quote(value) + " is not one of " + String.join(", ", allowed);
    }
}
