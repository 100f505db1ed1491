package io.gpuberth.cli;

import static io.gpuberth.report.StyledText.Style.BAD;
import static io.gpuberth.report.StyledText.Style.BOLD;
import static io.gpuberth.report.StyledText.Style.FAINT;
import static io.gpuberth.report.StyledText.Style.GOOD;
import static io.gpuberth.report.StyledText.Style.WARN;
import static io.gpuberth.report.StyledText.plain;

import io.gpuberth.model.Plugin;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.SuggestedLimits;
import io.gpuberth.report.explain.Explanation;
import io.gpuberth.report.inspect.DeviceAmount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Explanations for a person: the answer first, then what to do, then the evidence. */
final class ExplanationText {
    private ExplanationText() {}

    static void printList(List<Explanation> explanations, Terminal out) {
        List<List<StyledText>> rows = new ArrayList<>(List.of(header("NAMESPACE", "NAME", "WHY")));
        explanations.forEach(
                each -> rows.add(List.of(plain(each.namespace()), plain(each.name()), plain(each.summary()))));
        out.table("", rows);
    }

    static void print(List<Explanation> explanations, Terminal out) {
        for (int i = 0; i < explanations.size(); i++) {
            if (i > 0) {
                out.line("");
            }
            print(explanations.get(i), out);
        }
    }

    private static void print(Explanation pod, Terminal out) {
        boolean blocked = pod.verdict() == Explanation.PodVerdict.BLOCKED;
        out.line(
                BOLD.of(pod.namespace() + "/" + pod.name()),
                plain(": "),
                new StyledText(blocked ? BAD : pod.verdict().isGood() ? GOOD : WARN, pod.summary()));

        List<String> asks = new ArrayList<>();
        pod.asks().forEach(ask -> asks.add(ask.container() + ": " + SuggestedLimits.text(ask.limits())));
        pod.annotations().forEach((key, value) -> asks.add("annotation " + key + ": " + value));
        section("Asks", asks, out);

        List<String> remedies = new ArrayList<>();
        pod.causes().forEach(cause -> remedies.add("- " + cause.remedy()));
        pod.remedies().forEach(remedy -> remedies.add("- " + remedy.message()));
        if (blocked && remedies.isEmpty()) {
            remedies.add(
                    "- Berth found no change to the pod, and no pod's end, that would do it. See the reasons below.");
        }
        section("What would make it fit", remedies, out);
        section(
                "Preemption",
                pod.preemption().message().isEmpty()
                        ? List.of()
                        : List.of(pod.preemption().message()),
                out);
        section("Not judged", pod.notJudged().stream().map(part -> "- " + part).toList(), out);

        if (pod.nodesJudged() > 0) {
            heading("Nodes: " + pod.nodesFitting() + " of " + pod.nodesJudged() + " fit", out);
            out.table(
                    "  ",
                    pod.tally().stream()
                            .map(count -> List.of(
                                    plain(Integer.toString(count.nodes())),
                                    plain(count.message() + (count.outside() ? " (outside Berth)" : ""))))
                            .toList());
        }
        pod.nodes().forEach(node -> print(node, pod, out));
        section(
                "The scheduler last said",
                pod.schedulerMessage().isEmpty() ? List.of() : List.of(pod.schedulerMessage()),
                out);
    }

    private static void print(Explanation.NodeVerdict node, Explanation pod, Terminal out) {
        out.line("");
        out.line(
                BOLD.of(node.name()),
                plain(node.name().equals(pod.nearestMiss()) ? " (nearest miss): " : ": "),
                node.fits()
                        ? GOOD.of("fits")
                        : plain(node.barriers().stream()
                                .map(Explanation.Barrier::message)
                                .collect(Collectors.joining("; and "))));
        boolean several = pod.asks().size() > 1
                || node.devices().stream()
                                .map(Explanation.DeviceVerdict::resource)
                                .distinct()
                                .count()
                        > 1;
        // Devices that answer alike share a row, which matters at 64 partitions.
        Map<List<StyledText>, List<String>> idsByRow = new LinkedHashMap<>();
        for (Explanation.DeviceVerdict device : node.devices()) {
            List<StyledText> row = List.of(
                    plain(several ? device.container() + ", " + device.resource() : ""),
                    plain(amount(device.asked(), device.asked())),
                    plain(amount(device.free(), device.asked())),
                    new StyledText(device.reason().isEmpty() ? GOOD : WARN, device.message()));
            idsByRow.computeIfAbsent(row, unused -> new ArrayList<>()).add(device.id());
        }
        List<List<StyledText>> rows =
                new ArrayList<>(List.of(header("DEVICE", several ? "FOR" : "", "ASKED", "FREE", "")));
        idsByRow.forEach((row, ids) -> rows.add(Stream.concat(
                        Stream.of(plain(Phrases.some(ids, ids.get(0).length() > 10 ? 1 : 4))), row.stream())
                .toList()));
        if (!idsByRow.isEmpty()) {
            out.table("  ", rows);
        }
    }

    /** Only the dimensions that were asked for, and memory in the same unit as the ask. */
    private static String amount(DeviceAmount amount, DeviceAmount asked) {
        String size = asked.memoryBytes() % Plugin.GIB == 0
                ? DeviceAmount.size(amount.memoryBytes())
                : amount.memoryBytes() / Plugin.MIB + " MiB";
        return (asked.memoryBytes() > 0 ? size : Phrases.count(Objects.requireNonNullElse(amount.slots(), 0), "slot"))
                + (asked.cores() > 0 ? ", " + amount.cores() + "% cores" : "");
    }

    private static List<StyledText> header(String... titles) {
        return Arrays.stream(titles).map(title -> FAINT.of(title)).toList();
    }

    private static void section(String title, List<String> lines, Terminal out) {
        if (!lines.isEmpty()) {
            heading(title, out);
            lines.forEach(line -> out.line("  " + line));
        }
    }

    private static void heading(String title, Terminal out) {
        out.line("");
        out.line(BOLD.of(title));
    }
}
