package io.gpuberth.cli;

import io.gpuberth.input.Text;
import io.gpuberth.inventory.NodeView;
import io.gpuberth.inventory.Tenant;
import io.gpuberth.model.Device;
import io.gpuberth.model.Load;
import io.gpuberth.model.Plugin;
import io.gpuberth.model.Pool;
import io.gpuberth.vendor.KnownPod;
import io.gpuberth.vendor.Messages;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each device of a node, with a usage bar and the pods on it. */
final class DeviceTable {
    private static final int BAR_WIDTH = 16;

    private DeviceTable() {}

    static void print(NodeView node, PrintWriter out) {
        for (Pool pool : node.bound().pools()) {
            String kinds = pool.devices().stream()
                    .flatMap(device -> Stream.of(device.type(), device.mode()))
                    .filter(word -> !word.isEmpty())
                    .distinct()
                    .collect(Collectors.joining(", "));
            out.println(Text.line(
                    "  " + node.name() + "  " + pool.resource() + (kinds.isEmpty() ? "" : "  (" + kinds + ")"), 400));
            if (pool.closed() != null) {
                out.println("    closed: " + Messages.of(pool.closed()));
            }
            if (pool.plugin().is(Plugin.Trait.STEERABLE)) {
                int width = pool.devices().stream()
                        .mapToInt(device -> device.id().length())
                        .max()
                        .orElse(1);
                IntStream.range(0, pool.devices().size())
                        .forEach(device -> out.println(row(node, pool, device, width)));
            } else if (!pool.devices().isEmpty()) {
                out.println(summary(node, pool));
            }
        }
    }

    private static String row(NodeView node, Pool pool, int at, int idWidth) {
        Device device = pool.devices().get(at);
        Load load = pool.loads().get(at);
        String amount = device.capacity().memory() > 0
                ? gib(load.memory(), pool) + "/" + gib(device.capacity().memory(), pool) + " GiB"
                : load.slots() + "/" + device.capacity().slots() + " slots";
        String status = device.status() == Device.Status.OPEN
                ? ""
                : device.status().name().toLowerCase(Locale.ROOT) + "  ";
        String row = String.format(
                Locale.ROOT,
                "    %-" + idWidth + "s  %s  %-13s  %s%s",
                device.id(),
                bar(load.shareOf(device.capacity())),
                amount,
                (pool.overfilled(at) ? "OVERFILLED  " : "") + status,
                names(node.tenantsOn(pool, device).keySet().stream()));
        return Text.line(row.stripTrailing(), 4_000);
    }

    /** Where the kubelet picks the device, only the count is known. */
    private static String summary(NodeView node, Pool pool) {
        long used = pool.loads().stream().filter(load -> load.slots() > 0).count();
        long size = pool.devices().get(0).capacity().memory();
        Stream<KnownPod> pods = node.tenants().stream()
                .filter(tenant -> !tenant.allocation().of(pool.resource()).isEmpty())
                .map(Tenant::pod);
        return ("    " + bar(pool.fill()) + "  " + used + "/" + pool.devices().size() + " devices"
                        + (size > 0 ? " of " + gib(size, pool) + " GiB" : "") + "  " + names(pods))
                .stripTrailing();
    }

    private static String names(Stream<KnownPod> pods) {
        return pods.map(pod -> pod.facts().ref().key()).sorted().collect(Collectors.joining(", "));
    }

    private static String bar(double share) {
        int filled = (int) Math.min(BAR_WIDTH, Math.ceil(share * BAR_WIDTH));
        return "[" + "#".repeat(filled) + ".".repeat(BAR_WIDTH - filled) + "]";
    }

    private static String gib(long units, Pool pool) {
        return BigDecimal.valueOf(units * pool.plugin().memoryUnitBytes())
                .divide(BigDecimal.valueOf(Plugin.GIB), 1, RoundingMode.HALF_UP)
                .stripTrailingZeros()
                .toPlainString();
    }
}
