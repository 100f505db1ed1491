package io.gpuberth.settings;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import java.util.Locale;

/**
 * One setting, under one name as a flag, a variable and a key of the file.
 *
 * @param fallback the default, as it would be written; empty for none
 */
public record Setting<T>(String name, ValueType<T> kind, String fallback, String help) {
    public String variable() {
        return Settings.VARIABLE_PREFIX + name.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    public T parse(String text, String origin) {
        return kind.parser()
                .apply(text.strip())
                .orElseThrow(() -> new BadInput(origin + ": " + Text.quote(text) + " is not " + kind.allowed()));
    }
}
