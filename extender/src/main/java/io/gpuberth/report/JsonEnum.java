package io.gpuberth.report;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** An enum that a report shows in lower case, with hyphens. Its values are released, so its constants keep their names. */
public interface JsonEnum {
    String name();

    @JsonValue
    default String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
