package io.gpuberth.device;

import java.util.stream.Stream;

/** An annotation or label under {@code gpuberth.io/}, and where Berth reads or writes it. */
public record OwnKey(String name, KeyPlace place) {
    public static final String DOMAIN = "gpuberth.io/";

    public enum KeyPlace {
        POD_ANNOTATION("an annotation of a pod"),
        POD_LABEL("a label of a pod"),
        NODE_ANNOTATION("an annotation of a node"),
        NODE_LABEL("a label of a node"),
        NAMESPACE_LABEL("a label of a namespace"),
        WORKLOAD_ANNOTATION("an annotation of a workload");

        private final String words;

        KeyPlace(String words) {
            this.words = words;
        }

        public String words() {
            return words;
        }

        public Stream<OwnKey> keys(String... names) {
            return Stream.of(names).map(name -> new OwnKey(name, this));
        }
    }
}
