package io.gpuberth.report.explain;

import io.gpuberth.report.JsonEnum;

/** One change of a remedy. What the target and the value hold depends on the action, and either may be empty. */
public record RemedyStep(StepAction action, String target, String value) {
    public enum StepAction implements JsonEnum {
        /** Each container that asks for the resource's devices gets at most this limit. */
        SET_LIMIT,
        /** The whole pod requests this much of a resource such as CPU. */
        SET_REQUEST,
        DROP_ANNOTATION,
        /** A taint, by its key. */
        TOLERATE,
        DROP_NODE_SELECTOR,
        DROP_NODE_AFFINITY,
        UNCORDON,
        /** The node advertises this resource. */
        ADVERTISE,
        END_POD,
        /** The target is the ResourceQuota's name, a space and the key. The value is the new limit. */
        RAISE_QUOTA,
        SET_REPLICAS
    }

    static RemedyStep of(StepAction action, String target) {
        return new RemedyStep(action, target, "");
    }
}
