package io.gpuberth.report.simulate;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Nodes and pods in the CSV columns of Alibaba's 2023 GPU trace. A GPU has 1,000 parts. */
final class CsvTrace {
    private static final String RESOURCE = "gpu";
    private static final int PARTS = 1000;
    private static final long MAX_AMOUNT = 1L << 32;
    private static final Plugin PLUGIN = Plugin.of(1, Plugin.Trait.SHARING, Plugin.Trait.STEERABLE);
    private static final Load CAPACITY = new Load(Load.UNLIMITED_SLOTS, PARTS, 0);

    private CsvTrace() {}

    static List<ReplayNode> nodes(String csv) {
        Set<String> names = new HashSet<>();
        return CsvTable.read(csv, List.of("cpu_milli", "memory_mib", "gpu"), row -> {
            String name = row.text(row.has("sn") ? "sn" : "name");
            if (!name.isEmpty() && !names.add(name)) {
                throw new BadInput("the node " + Text.quote(name) + " is listed twice");
            }
            String model = row.text("model");
            String type = exactly(model);
            List<Device> devices = IntStream.range(0, (int) row.number("gpu", Limits.DEVICES_PER_NODE))
                    .mapToObj(i -> new Device(Integer.toString(i), type, "", 0, CAPACITY, Device.Status.OPEN))
                    .toList();
            List<Pool> pools = devices.isEmpty() ? List.of() : List.of(Pool.idle(RESOURCE, PLUGIN, devices));
            return new ReplayNode(name, Set.of(model), new NodeState(pools, host(row), Host.NONE, null), null);
        });
    }

    static List<Demand> pods(String csv) {
        return CsvTable.read(
                csv,
                List.of("cpu_milli", "memory_mib", "num_gpu", "gpu_milli"),
                row -> new Demand(needs(row), host(row), Preference.NONE));
    }

    private static List<Need> needs(CsvTable.CsvRow row) {
        int count = (int) row.number("num_gpu", Limits.DEVICES_PER_NODE);
        long parts = count == 0 && row.text("gpu_milli").isEmpty() ? 0 : row.number("gpu_milli", PARTS);
        if ((count == 0) != (parts == 0)) {
            throw new BadInput("num_gpu is " + count + " and gpu_milli is " + parts
                    + "; make both 0, or give the thousandths of each GPU, 1000 for all of it");
        }
        if (count == 0) {
            return List.of();
        }
        Set<String> models = Text.list(row.text("gpu_spec").replace('|', ',')).stream()
                .map(CsvTrace::exactly)
                .collect(Collectors.toSet());
        Ask ask = new Ask("main", Lifetime.APP, count, parts, 0, 0);
        return List.of(new Need(RESOURCE, List.of(ask), Selector.ANY.withTypes(models, Set.of())));
    }

    private static Host host(CsvTable.CsvRow row) {
        return new Host(row.number("cpu_milli", MAX_AMOUNT), row.number("memory_mib", MAX_AMOUNT) * Plugin.MIB);
    }

    /** A selector matches any part of a model's name, but here A10 must not match A100. */
    private static String exactly(String model) {
        return "<" + model.toLowerCase(Locale.ROOT) + ">";
    }
}
