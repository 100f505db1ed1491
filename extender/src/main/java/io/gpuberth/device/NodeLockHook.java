package io.gpuberth.device;

/** For a plugin that finds its pod through a lock on the node. */
public interface NodeLockHook extends Hook {
    NodeLock nodeLock();
}
