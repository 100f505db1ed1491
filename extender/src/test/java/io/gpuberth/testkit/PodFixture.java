package io.gpuberth.testkit;

import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** A pod as its user writes it. {@link #limit} applies to the container added last, at first "main". */
public final class PodFixture {
    private final ObjectNode pod = JsonMapper.shared().createObjectNode();
    private ObjectNode current;

    private PodFixture(String name) {
        pod.put("apiVersion", "v1").put("kind", "Pod").putObject("metadata").put("name", name);
    }

    public static PodFixture pod(String name) {
        return new PodFixture(name).container("main");
    }

    public static PodFixture pod(String name, String resource, Object quantity) {
        return pod(name).limit(resource, quantity);
    }

    /** As the gpushare extender leaves a pod, before the plugin has seen it. */
    public static PodFixture placedByGpushare(String name, String node, int card, int memory) {
        return pod(name, Keys.GPU_MEM, memory)
                .spec("nodeName", node)
                .annotate(Keys.SHARE_CARD, String.valueOf(card))
                .annotate(Keys.SHARE_AMOUNT, String.valueOf(memory))
                .annotate(Keys.SHARE_ASSIGNED, "false")
                .annotate(Keys.SHARE_TIME, "1700000000000000000");
    }

    /** As HAMi's scheduler leaves a Biren pod, before the plugin has seen it. */
    public static PodFixture placedByHami(String name, String node, String card) {
        String devices = card + ",Biren,0,0:;";
        return pod(name, Keys.BIREN, 1)
                .spec("nodeName", node)
                .annotate(Keys.BIREN_ALLOCATED, devices)
                .annotate(Keys.BIREN_TO_ALLOCATE, devices)
                .annotate(Keys.BOUND_NODE, node)
                .annotate(Keys.BIND_PHASE, "allocating")
                .annotate(Keys.BIND_TIME, "1700000000");
    }

    public PodFixture container(String name) {
        return add("/spec/containers", name);
    }

    public PodFixture initContainer(String name) {
        return add("/spec/initContainers", name);
    }

    public PodFixture sidecar(String name) {
        initContainer(name).current.put("restartPolicy", "Always");
        return this;
    }

    public PodFixture limit(String resource, Object quantity) {
        current.withObject("/resources/limits").put(resource, quantity.toString());
        return this;
    }

    public PodFixture annotate(String key, String value) {
        pod.withObject("/metadata/annotations").put(key, value);
        return this;
    }

    public PodFixture label(String key, String value) {
        pod.withObject("/metadata/labels").put(key, value);
        return this;
    }

    public PodFixture finalizer(String name) {
        pod.withArray("/metadata/finalizers").add(name);
        return this;
    }

    /** Sets a field of the spec to anything that Jackson can write. */
    public PodFixture spec(String field, Object value) {
        pod.withObject("/spec").set(field, JsonMapper.shared().valueToTree(value));
        return this;
    }

    /** Lets a scheduler choose only this node. */
    public PodFixture onlyOn(String node) {
        return spec("nodeSelector", Map.of("kubernetes.io/hostname", node));
    }

    /** No scheduler takes this pod, so that a test can call the verbs itself. */
    public PodFixture unscheduled() {
        return spec("schedulerName", "none");
    }

    public ObjectNode build() {
        return pod.deepCopy();
    }

    private PodFixture add(String list, String name) {
        current = pod.withArray(list).addObject().put("name", name).put("image", "busybox");
        return this;
    }
}
