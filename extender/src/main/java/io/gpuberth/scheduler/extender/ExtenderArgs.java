package io.gpuberth.scheduler.extender;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.gpuberth.input.BadInput;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The request of filter and prioritize. It has names with {@code nodeCacheCapable: true}, and else whole Nodes. */
record ExtenderArgs(
        @Nullable RawObject pod,
        @Nullable NodeList nodes,
        @Nullable List<String> nodeNames) {
    record NodeList(
            @JsonProperty("items") @JsonSetter(nulls = Nulls.AS_EMPTY)
            List<RawObject> items) {}

    /** For a request without names. */
    List<RawObject> nodeObjects() {
        if (nodes == null) {
            throw new BadInput("the request has neither NodeNames nor Nodes");
        }
        return nodes.items();
    }
}
