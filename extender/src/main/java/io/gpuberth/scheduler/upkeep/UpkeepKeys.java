package io.gpuberth.scheduler.upkeep;

import io.gpuberth.device.Hook;
import io.gpuberth.device.OwnKey;
import java.util.stream.Stream;

/** The annotations and labels that the background writes use. */
public final class UpkeepKeys implements Hook.KeyHook {
    @Override
    public Stream<OwnKey> ownKeys() {
        return Stream.of(
                        OwnKey.KeyPlace.POD_ANNOTATION.keys(PodRequeuer.TOUCH, Placeholder.FOR),
                        OwnKey.KeyPlace.POD_LABEL.keys(Placeholder.LABEL, InUseLabeller.LABEL),
                        OwnKey.KeyPlace.NODE_ANNOTATION.keys(NodeMarks.KEY, MoveSteps.LAST_AUTOMATIC))
                .flatMap(keys -> keys);
    }
}
