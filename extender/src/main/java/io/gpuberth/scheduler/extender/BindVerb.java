package io.gpuberth.scheduler.extender;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.scheduler.bind.BindRequest;
import io.gpuberth.scheduler.bind.Binder;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Starts the bind protocol. It is the only verb that writes to the cluster. */
final class BindVerb {
    record ExtenderBindingArgs(
            @Nullable String podNamespace,
            @Nullable String podName,
            @Nullable String podUID,
            @Nullable String node) {}

    private static final VerbResponse BOUND = VerbResponse.ok(Map.of("Error", ""));

    private final Binder binder;

    BindVerb(Binder binder) {
        this.binder = binder;
    }

    CompletableFuture<VerbResponse> answer(ExtenderBindingArgs args) {
        ObjectRef pod = ObjectRef.pod(name("PodNamespace", args.podNamespace()), name("PodName", args.podName()));
        String node = name("Node", args.node());
        String uid = Objects.toString(args.podUID(), "");
        if (uid.isEmpty() || uid.contains(",")) {
            throw new BadInput("PodUID: " + Text.quote(uid) + " is not a UID");
        }
        return binder.bind(new BindRequest(pod, uid, node))
                .thenApply(result -> result.bound() ? BOUND : VerbResponse.error(200, result.message()));
    }

    private static String name(String field, @Nullable String value) {
        String name = Objects.toString(value, "");
        if (!ObjectRef.isName(name)) {
            throw new BadInput(field + ": " + Text.quote(name) + " is not a Kubernetes name");
        }
        return name;
    }
}
