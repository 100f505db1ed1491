package io.gpuberth.cli;

import static io.gpuberth.cli.NodeReportText.gib;
import static io.gpuberth.report.StyledText.Style.BAD;
import static io.gpuberth.report.StyledText.Style.FAINT;
import static io.gpuberth.report.StyledText.plain;

import io.gpuberth.report.QuotaUse;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.usage.NamespaceUsage;
import io.gpuberth.report.usage.NamespaceUsage.HeldDevices;
import io.gpuberth.report.usage.VendorTotals;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tables of sums that {@code inspect} prints. */
final class UsageText {
    private UsageText() {}

    static void printVendors(List<VendorTotals> vendors, Terminal out) {
        List<List<StyledText>> rows =
                heading("VENDOR", "NODES", "DEVICES", "IN USE", "OUT OF SERVICE", "ALLOCATED", "MEMORY");
        for (VendorTotals vendor : vendors) {
            rows.add(List.of(
                    plain(vendor.name()),
                    number(vendor.nodes()),
                    number(vendor.devices()),
                    number(vendor.devicesInUse()),
                    alarming(vendor.devicesOutOfService(), vendor.devicesOutOfService() > 0),
                    plain(Math.round(vendor.fill() * 100) + "%"),
                    plain(
                            vendor.memoryBytes() > 0
                                    ? gib(vendor.memoryAllocatedBytes()) + "/" + gib(vendor.memoryBytes()) + " GiB"
                                    : "-")));
        }
        out.table("", rows);
    }

    static void printNamespaces(List<NamespaceUsage> namespaces, Terminal out) {
        List<List<StyledText>> rows = heading("NAMESPACE", "PODS", "PENDING", "DEVICES", "MEMORY", "CORES", "KIND");
        for (NamespaceUsage namespace : namespaces) {
            List<StyledText> start =
                    List.of(plain(namespace.name()), number(namespace.pods()), number(namespace.pending()));
            if (namespace.held().isEmpty()) {
                rows.add(Stream.concat(start.stream(), Stream.of(number(0))).toList());
            }
            for (HeldDevices held : namespace.held()) {
                rows.add(Stream.concat(start.stream(), cells(held)).toList());
                start = Collections.nCopies(start.size(), plain(""));
            }
        }
        out.table("", rows);
        printQuotas(
                namespaces.stream()
                        .flatMap(namespace -> namespace.quotas().stream())
                        .toList(),
                out);
    }

    private static Stream<StyledText> cells(HeldDevices held) {
        String kind = Stream.of(held.type(), held.mode())
                .filter(word -> !word.isEmpty())
                .collect(Collectors.joining(", "));
        BigDecimal devices = BigDecimal.valueOf(held.devices()).setScale(2, RoundingMode.HALF_UP);
        return Stream.of(
                        devices.stripTrailingZeros().toPlainString(),
                        held.memoryBytes() > 0 ? gib(held.memoryBytes()) + " GiB" : "-",
                        held.cores() > 0 ? String.valueOf(held.cores()) : "-",
                        held.resource() + (kind.isEmpty() ? "" : " (" + kind + ")"))
                .map(StyledText::plain);
    }

    private static void printQuotas(List<QuotaUse> quotas, Terminal out) {
        if (quotas.isEmpty()) {
            return;
        }
        List<List<StyledText>> rows = heading("QUOTA", "RESOURCE", "USED", "LIMIT", "LEFT");
        for (QuotaUse quota : quotas) {
            rows.add(List.of(
                    plain(quota.namespace() + "/" + quota.name()),
                    plain(quota.resource()),
                    number(quota.used()),
                    number(quota.hard()),
                    alarming(quota.left(), quota.left() == 0)));
        }
        out.line("");
        out.table("", rows);
    }

    private static List<List<StyledText>> heading(String... titles) {
        return new ArrayList<>(List.of(Stream.of(titles).map(FAINT::of).toList()));
    }

    private static StyledText alarming(long value, boolean bad) {
        return bad ? BAD.of(String.valueOf(value)) : number(value);
    }

    private static StyledText number(long value) {
        return plain(String.valueOf(value));
    }
}
