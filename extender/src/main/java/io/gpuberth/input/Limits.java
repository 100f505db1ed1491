package io.gpuberth.input;

/** Bounds on input, each well above what a cluster of 5,000 nodes needs. */
public final class Limits {
    public static final int BODY_BYTES = 192 << 20;
    /** A body that states no length has to be copied as it grows. kube-scheduler always states one. */
    public static final int UNSIZED_BODY_BYTES = 16 << 20;
    /** One pod or node in a request; etcd stores at most 1.5 MiB. */
    public static final int OBJECT_BYTES = 4 << 20;

    /** Of one such object. As a tree, a token can take 70 bytes, however short its text. */
    public static final int OBJECT_TOKENS = 500_000;

    /** The parser keeps every key of a request. Those of labels and annotations have at most 317 characters. */
    public static final int KEY_CHARS = 1_000;

    public static final int JSON_DEPTH = 100;

    /** The deepest that the API server reads. */
    static final int GO_JSON_DEPTH = 10_000;

    /** Of a node's name or a UID. */
    public static final int NAME_CHARS = 253;

    public static final int BIND_BODY_BYTES = 256 << 10;
    public static final int NODES_PER_REQUEST = 50_000;
    public static final int VICTIMS_PER_REQUEST = 500_000;
    public static final int DEVICES_PER_NODE = 1_024;
    public static final int ANNOTATION_CHARS = 256 << 10;
    public static final int ASKING_CONTAINERS = 128;
    public static final int GROUP_SIZE = 1_000;
    public static final int BINDS_IN_FLIGHT = 10_000;

    private Limits() {}
}
