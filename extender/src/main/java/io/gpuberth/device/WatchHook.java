package io.gpuberth.device;

import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.WatchedObjects;
import java.util.List;

/** For a vendor that reads objects besides nodes and pods. */
public interface WatchHook extends Hook {
    /** What to watch, which may depend on the objects already read. */
    List<WatchSource> sources(WatchedObjects objects);
}
