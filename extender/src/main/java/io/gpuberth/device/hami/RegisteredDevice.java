package io.gpuberth.device.hami;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One device of a {@link Register}. Replicas compare the kept lists as text, so the order of the fields is fixed.
 *
 * @param index shared by the parts of a split card
 * @param memory in MiB
 */
record RegisteredDevice(
        String id,
        int index,
        @JsonProperty("count") int slots,
        @JsonProperty("devmem") int memory,
        @JsonProperty("devcore") int cores,
        String type,
        int numa,
        String mode,
        @JsonProperty("health") boolean healthy,

        @JsonProperty("custominfo") @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
        CustomInfo customInfo) {
    static final String MIG = "mig";
    static final String USUAL_MODE = "hami-core";

    /** The dies of one card name the same {@code card}. */
    record CustomInfo(@JsonProperty("AIC") @Nullable String card) {}

    /** Go leaves empty fields out. */
    RegisteredDevice {
        id = requireNonNullElse(id, "");
        type = requireNonNullElse(type, "");
        mode = requireNonNullElse(mode, "").toLowerCase(Locale.ROOT);
        customInfo =
                customInfo == null || requireNonNullElse(customInfo.card(), "").isEmpty() ? null : customInfo;
    }

    boolean inMigMode() {
        return mode.equals(MIG);
    }
}
