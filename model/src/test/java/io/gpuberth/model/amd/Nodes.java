package io.gpuberth.model.amd;

import java.time.Instant;
import java.util.List;
import java.util.Set;

/** Nodes of eight MI300X and their runs, for tests. */
final class Nodes {
    static final Instant NOW = Instant.parse("2026-01-02T03:04:05Z");
    static final Mode SPX = new Mode(Mode.Compute.SPX, Mode.Memory.NPS1);
    static final Mode CPX = new Mode(Mode.Compute.CPX, Mode.Memory.NPS4);
    static final GpuModel MI300X = new GpuModel("MI300X", Set.of("74a1"), 192, 8, Set.of(SPX, CPX));

    private Nodes() {}

    static Profile profile(String name) {
        return new Profile(name, List.of(new Profile.Entry(name.equals("cpx") ? CPX : SPX, 8)), List.of(), List.of());
    }

    static AmdNode node(String name, String profile, AmdNode.Verdict verdict, int advertised, Run run) {
        return new AmdNode(
                name,
                MI300X,
                new AmdNode.Dcm(profile, profile(profile), verdict),
                new AmdNode.Labeller(null, 0),
                Advertised.plain(advertised),
                false,
                run,
                null);
    }

    /** A run to cpx, which has asked DCM, after its Event 10, if its step is that far. */
    static Run run(Run.Origin origin, Run.Step step) {
        boolean asked = step.compareTo(Run.Step.TAINTED) > 0;
        boolean tainted =
                Set.of(Run.Step.TAINTED, Run.Step.PARTITIONING, Run.Step.FAILED).contains(step);
        return new Run(
                "id", origin, "cpx", 8, false, step, NOW, new Run.Marks(tainted ? NOW : null, asked, asked, 10), "");
    }
}
