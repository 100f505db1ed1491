package io.gpuberth.kube.live;

import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.Watcher;
import java.util.List;
import tools.jackson.databind.JsonNode;

record Recorder(List<String> events) implements Watcher {
    @Override
    public void listing() {
        events.add("listing");
    }

    @Override
    public void listed(long version) {
        events.add("listed " + version);
    }

    @Override
    public void put(JsonNode object) {
        events.add("put " + ObjectRef.version(object));
    }

    @Override
    public void delete(JsonNode object) {
        events.add("delete " + ObjectRef.version(object));
    }

    @Override
    public void progress(long version) {
        events.add("progress " + version);
    }
}
