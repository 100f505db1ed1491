package io.gpuberth.model.amd;

import static io.gpuberth.model.amd.Nodes.NOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gpuberth.model.amd.AmdNode.Verdict;
import io.gpuberth.model.amd.Report.Result;
import io.gpuberth.model.amd.Run.Origin;
import io.gpuberth.model.amd.Run.Step;
import io.gpuberth.model.amd.Tenant.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProcedureTest {
    private static final Duration LIMIT = Duration.ofMinutes(1);

    private static final class Scene {
        final Step step;
        Origin origin = Origin.COMMAND;
        String label;
        Verdict verdict = Verdict.NONE;
        int advertised = 8;
        Sight.Taint taint;
        final List<Tenant> tenants = new ArrayList<>();
        final List<Report> reports = new ArrayList<>();
        Duration waited = Duration.ZERO;

        Scene(Step step) {
            this.step = step;
            label = step.compareTo(Step.TAINTED) > 0 ? "cpx" : "spx";
            taint = step == Step.TAINTED || step == Step.PARTITIONING ? Sight.Taint.OURS : Sight.Taint.NONE;
        }

        Scene with(Consumer<Scene> change) {
            change.accept(this);
            return this;
        }

        /** Its name says what it is: gpu, tolerant, leaving. */
        Scene pod(String name, Kind kind) {
            tenants.add(new Tenant(
                    "ns",
                    name,
                    name,
                    kind,
                    name.contains("gpu"),
                    name.contains("tolerant"),
                    name.contains("leaving"),
                    true));
            return this;
        }

        Scene report(long version, String profile, Result result) {
            reports.add(new Report(version, profile, result, "its words"));
            return this;
        }

        Scene says(Verdict said) {
            return with(scene -> scene.verdict = said);
        }

        Scene after(int seconds) {
            return with(scene -> scene.waited = Duration.ofSeconds(seconds));
        }

        String next() {
            Run run = Nodes.run(origin, step);
            Sight sight =
                    new Sight(Nodes.node("n", label, verdict, advertised, run), taint, tenants, reports, 20, List.of());
            Move move = new Procedure(LIMIT, 1).next(run, sight, new Procedure.Waited(waited, waited), NOW);
            if (move instanceof Move.Wait wait) {
                return "wait " + wait.evict().stream().map(Tenant::name).toList();
            }
            Move.Write write = (Move.Write) move;
            return write.run().step() + " " + write.labels()
                    + (write.run().marks().taint() == null ? "" : " tainted");
        }
    }

    private static Scene at(Step step) {
        return new Scene(step);
    }

    static Stream<Arguments> moves() {
        return Stream.of(
                arguments(
                        "daemons are left to the taint",
                        at(Step.DRAINING)
                                .pod("gpu", Kind.DAEMON)
                                .pod("p", Kind.PLUGIN)
                                .pod("s", Kind.STATIC),
                        "TAINTED KEEP tainted"),
                arguments(
                        "GPU pods go even if tolerant",
                        at(Step.DRAINING)
                                .pod("tolerant-gpu", Kind.ORDINARY)
                                .pod("web", Kind.BARE)
                                .pod("tolerant", Kind.ORDINARY),
                        "wait [tolerant-gpu, web]"),
                arguments("a GPU pod must be gone", at(Step.DRAINING).pod("leaving-gpu", Kind.ORDINARY), "wait []"),
                arguments(
                        "another need only be going",
                        at(Step.DRAINING).pod("leaving", Kind.ORDINARY),
                        "TAINTED KEEP tainted"),
                arguments("a bind is waited out", at(Step.DRAINING).pod("gpu", Kind.ARRIVING), "wait []"),
                arguments(
                        "on demand yields to a bind",
                        at(Step.DRAINING).pod("gpu", Kind.ARRIVING).with(s -> s.origin = Origin.DEMAND),
                        "ABANDONED KEEP"),
                arguments(
                        "a drain times out",
                        at(Step.DRAINING).pod("web", Kind.ORDINARY).after(61),
                        "ABANDONED KEEP"),
                arguments(
                        "someone else taints",
                        at(Step.DRAINING).with(s -> s.taint = Sight.Taint.FOREIGN),
                        "ABANDONED KEEP"),
                arguments("the plugin has to be going", at(Step.TAINTED).pod("p", Kind.PLUGIN), "wait []"),
                arguments("DCM is asked", at(Step.TAINTED).pod("leaving", Kind.PLUGIN), "PARTITIONING ASK tainted"),
                arguments(
                        "the same label comes off first",
                        at(Step.TAINTED).with(s -> s.label = "cpx"),
                        "TAINTED CLEAR tainted"),
                arguments("someone untaints", at(Step.TAINTED).with(s -> s.taint = Sight.Taint.NONE), "ABANDONED KEEP"),
                arguments("success with no Event", at(Step.PARTITIONING).says(Verdict.SUCCESS), "VERIFYING CONFIRM"),
                arguments(
                        "an old Event",
                        at(Step.PARTITIONING)
                                .report(10, "cpx", Result.SUCCEEDED)
                                .after(9),
                        "wait []"),
                arguments(
                        "the label gets a moment",
                        at(Step.PARTITIONING).report(11, "cpx", Result.SUCCEEDED),
                        "wait []"),
                arguments(
                        "the label is lost",
                        at(Step.PARTITIONING)
                                .report(11, "cpx", Result.SUCCEEDED)
                                .after(3),
                        "VERIFYING CONFIRM"),
                arguments(
                        "the previous profile succeeds late",
                        at(Step.PARTITIONING)
                                .report(11, "spx", Result.SUCCEEDED)
                                .says(Verdict.SUCCESS),
                        "wait []"),
                arguments(
                        "the previous profile fails late",
                        at(Step.PARTITIONING).report(11, "spx", Result.FAILED).says(Verdict.FAILURE),
                        "wait []"),
                arguments(
                        "a failure label is not final",
                        at(Step.PARTITIONING).report(11, "cpx", Result.RETRYING).says(Verdict.FAILURE),
                        "wait []"),
                arguments(
                        "a retry succeeds",
                        at(Step.PARTITIONING).report(11, "cpx", Result.RETRYING).says(Verdict.SUCCESS),
                        "VERIFYING CONFIRM"),
                arguments(
                        "a final failure",
                        at(Step.PARTITIONING).report(11, "cpx", Result.FAILED),
                        "FAILED KEEP tainted"),
                arguments("DCM times out", at(Step.PARTITIONING).after(61), "FAILED KEEP tainted"),
                arguments(
                        "someone relabels",
                        at(Step.PARTITIONING).says(Verdict.SUCCESS).with(s -> s.label = "spx"),
                        "FAILED KEEP tainted"),
                arguments(
                        "the right count from before the restart",
                        at(Step.VERIFYING).with(s -> s.advertised = 64).pod("leaving", Kind.PLUGIN),
                        "wait []"),
                arguments(
                        "the old count",
                        at(Step.VERIFYING).pod("p", Kind.PLUGIN).after(61),
                        "UNVERIFIED KEEP"),
                arguments(
                        "one partition short",
                        at(Step.VERIFYING).pod("p", Kind.PLUGIN).with(s -> s.advertised = 63),
                        "DONE KEEP"));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource
    void moves(String row, Scene scene, String expected) {
        assertThat(scene.next()).isEqualTo(expected);
    }

    @Test
    void aRetryThatCannotDrainLeavesAFailedNodeFailed() {
        AmdNode failed = Nodes.node("n", "cpx", Verdict.FAILURE, 0, Nodes.run(Origin.COMMAND, Step.FAILED));
        Procedure.Goal goal = new Procedure.Goal(Origin.COMMAND, Nodes.profile("spx"), true, false, "");
        Run retry = Procedure.begin("new", goal, failed, Sight.Taint.OURS, NOW).run();
        Sight blocked = new Sight(
                failed, Sight.Taint.OURS, at(Step.DRAINING).pod("gpu", Kind.STATIC).tenants, List.of(), 0, List.of());

        Move move = new Procedure(LIMIT, 1)
                .next(retry, blocked, new Procedure.Waited(LIMIT.plusSeconds(1), Duration.ZERO), NOW);

        assertThat(((Move.Write) move).run())
                .extracting(Run::step, run -> run.marks().taint())
                .containsExactly(Step.FAILED, NOW);
    }

    /** Each replica claims, reads the others and writes, with any delay between the three. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void claimsInAnyOrderAdmitSomeAndNeverMoreThanTheCap(int cap) {
        for (int seed = 0; seed < 2_000; seed++) {
            Random random = new Random(seed);
            Map<String, Run> records = new HashMap<>();
            Map<String, Move> decided = new HashMap<>();
            List<String> racing = new ArrayList<>(List.of("a", "b", "c", "d", "e"));
            while (!racing.isEmpty()) {
                String name = racing.get(random.nextInt(racing.size()));
                Move move = decided.remove(name);
                if (!records.containsKey(name)) {
                    records.put(name, Nodes.run(Origin.DEMAND, Step.CLAIMED));
                } else if (move == null) {
                    decided.put(name, decide(cap, name, records));
                } else if (!(move instanceof Move.Wait)) {
                    records.compute(name, (any, old) -> move instanceof Move.Write write ? write.run() : null);
                    racing.remove(name);
                }
            }
            assertThat(records.size()).as("seed " + seed).isBetween(1, cap);
        }
    }

    private static Move decide(int cap, String name, Map<String, Run> records) {
        Function<String, AmdNode> node = each -> Nodes.node(each, "spx", Verdict.SUCCESS, 8, records.get(each));
        List<AmdNode> rivals = records.keySet().stream()
                .filter(each -> !each.equals(name))
                .map(node)
                .toList();
        Sight sight = new Sight(node.apply(name), Sight.Taint.NONE, List.of(), List.of(), 0, rivals);
        return new Procedure(LIMIT, cap)
                .next(records.get(name), sight, new Procedure.Waited(Duration.ZERO, Duration.ZERO), NOW);
    }
}
