package io.gpuberth.scheduler.extender;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Preempt's reply. */
record ExtenderPreemptionResult(Map<String, MetaVictims> nodeNameToMetaVictims) {
    record MetaVictims(int numPDBViolations, List<MetaPod> pods) {}

    record MetaPod(@JsonProperty("UID") @Nullable String uid) {}
}
