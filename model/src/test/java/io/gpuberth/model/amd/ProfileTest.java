package io.gpuberth.model.amd;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProfileTest {
    private static final Mode SPLIT = new Mode(Mode.Compute.CPX, Mode.Memory.NPS1);
    private static final Mode WHOLE = new Mode(Mode.Compute.SPX, Mode.Memory.NPS1);

    @Test
    void anEntryWithoutACountTakesTheRestWhichMayBeNone() {
        Profile profile = new Profile(
                "p", List.of(new Profile.Entry(SPLIT, 4), new Profile.Entry(WHOLE, 0)), List.of(), List.of());

        assertThat(profile.layout(8).gpus()).isEqualTo(Map.of(SPLIT, 4, WHOLE, 4));
        assertThat(profile.layout(4).gpus()).isEqualTo(Map.of(SPLIT, 4));
    }
}
