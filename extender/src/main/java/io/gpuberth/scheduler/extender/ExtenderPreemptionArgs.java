package io.gpuberth.scheduler.extender;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Limits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Preempt's request. Its victims are UIDs with {@code nodeCacheCapable: true}, and else whole Pods. */
record ExtenderPreemptionArgs(
        @Nullable RawObject pod,
        @JsonSetter(contentNulls = Nulls.SET) @Nullable VictimsByNode nodeNameToMetaVictims,
        @JsonSetter(contentNulls = Nulls.SET) @Nullable VictimsByNode nodeNameToVictims) {

    record ProposedVictims(
            @JsonSetter(nulls = Nulls.AS_EMPTY) List<ProposedVictim> pods) {}

    record MetaPod(@JsonProperty("UID") @Nullable String uid) {}

    /** Either form. Of a whole Pod, only the UID in its metadata is read. */
    record ProposedVictim(@Nullable String uid, @Nullable MetaPod metadata) {
        String podUid() {
            return Objects.toString(uid == null && metadata != null ? metadata.uid() : uid, "");
        }
    }

    /** Checks the limits as it is filled, before the request can exhaust the heap. */
    static final class VictimsByNode extends LinkedHashMap<String, ProposedVictims> {
        private static final long serialVersionUID = 1;
        private int total;

        @Override
        public @Nullable ProposedVictims put(String node, @Nullable ProposedVictims victims) {
            total += victims == null ? 0 : victims.pods().size();
            if (size() == Limits.NODES_PER_REQUEST || total > Limits.VICTIMS_PER_REQUEST) {
                throw new BadInput("over the limit of %s nodes or %s victims in one request"
                        .formatted(Limits.NODES_PER_REQUEST, Limits.VICTIMS_PER_REQUEST));
            }
            return super.put(node, victims == null ? new ProposedVictims(List.of()) : victims);
        }
    }
}
