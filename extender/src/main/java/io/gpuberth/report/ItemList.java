package io.gpuberth.report;

import java.util.List;

/**
 * The envelope of every list in JSON, from the commands and from the API alike.
 *
 * @param total how many there are, of which {@code items} may be a part
 */
public record ItemList<T>(String apiVersion, int total, List<T> items) {
    /** Within a version, fields are only added. */
    public static final String API_VERSION = "v1";

    public static <T> ItemList<T> of(List<T> all) {
        return of(all.size(), all);
    }

    public static <T> ItemList<T> of(int total, List<T> items) {
        return new ItemList<>(API_VERSION, total, items);
    }
}
