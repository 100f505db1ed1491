package io.gpuberth.testkit;

import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A node as its device plugin publishes it. */
public final class NodeFixture {
    private final ObjectNode node = JsonMapper.shared().createObjectNode();

    private NodeFixture(String name) {
        node.put("apiVersion", "v1").put("kind", "Node").putObject("metadata").put("name", name);
        node.withArray("/status/conditions").addObject().put("type", "Ready").put("status", "True");
    }

    public static NodeFixture plain(String name) {
        return new NodeFixture(name)
                .label("kubernetes.io/hostname", name)
                .resource("cpu", 64)
                .resource("memory", "512Gi")
                .resource("pods", 200);
    }

    /** Cards "0", "1" and so on. */
    public static NodeFixture gpushare(String name, int cards, int memoryPerCard) {
        return plain(name).resource(Keys.GPU_COUNT, cards).resource(Keys.GPU_MEM, cards * memoryPerCard);
    }

    /** Whole cards "card_0", "card_1" and so on. */
    public static NodeFixture biren(String name, int cards) {
        return biren(name, cards, 1);
    }

    /** Cards that are each split into 1, 2 or 4 parts. */
    public static NodeFixture biren(String name, int cards, int parts) {
        return plain(name)
                .resource(BirenPluginModel.RESOURCES.get(parts / 2), cards * parts)
                .annotate(Keys.BIREN_REGISTER, birenRegister(cards, parts, 0));
    }

    /** Ids run through whole cards, then halves, then quarters. The register lists the whole cards. */
    public static NodeFixture mixedBiren(String name, int whole, int halved, int quartered) {
        NodeFixture node = biren(name, whole);
        if (halved > 0) {
            node.resource(Keys.BIREN_HALF, 2 * halved);
        }
        return quartered > 0 ? node.resource(Keys.BIREN_QUARTER, 4 * quartered) : node;
    }

    /** The list that one instance of the Biren plugin writes. */
    public static String birenRegister(int cards, int parts, int firstId) {
        ArrayNode register = JsonMapper.shared().createArrayNode();
        for (int i = 0; i < cards * parts; i++) {
            entry(register, "card_" + (firstId + i), i / parts)
                    .put("count", 1)
                    .put("devmem", 65024 / parts)
                    .put("type", "Biren166M");
        }
        return register.toString();
    }

    /** Cards "GPU-name-0" and so on, with 10 slots each, under HAMi's plugin. */
    public static NodeFixture nvidia(String name, int cards, int mebibytes) {
        ArrayNode register = JsonMapper.shared().createArrayNode();
        for (int i = 0; i < cards; i++) {
            entry(register, "GPU-" + name + "-" + i, i)
                    .put("count", 10)
                    .put("devmem", mebibytes)
                    .put("devcore", 100)
                    .put("type", "NVIDIA A10")
                    .put("mode", "hami-core");
        }
        return plain(name).resource(Keys.NVIDIA, cards * 10).annotate(Keys.NVIDIA_REGISTER, register.toString());
    }

    public NodeFixture resource(String name, Object quantity) {
        node.withObject("/status/capacity").put(name, quantity.toString());
        node.withObject("/status/allocatable").put(name, quantity.toString());
        return this;
    }

    public NodeFixture label(String key, String value) {
        node.withObject("/metadata/labels").put(key, value);
        return this;
    }

    public NodeFixture annotate(String key, String value) {
        node.withObject("/metadata/annotations").put(key, value);
        return this;
    }

    public ObjectNode build() {
        return node.deepCopy();
    }

    /** The plugins leave out a zero. */
    private static ObjectNode entry(ArrayNode register, String id, int index) {
        ObjectNode entry = register.addObject().put("id", id).put("health", true);
        return index == 0 ? entry : entry.put("index", index);
    }
}
