package io.gpuberth.cluster.kube;

import io.gpuberth.cluster.Ref;
import io.gpuberth.cluster.Watcher;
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
        events.add("put " + Ref.version(object));
    }

    @Override
    public void delete(JsonNode object) {
        events.add("delete " + Ref.version(object));
    }

    @Override
    public void progress(long version) {
        events.add("progress " + version);
    }
}
