package io.gpuberth.cli;

import io.gpuberth.input.Json;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Setting;
import io.gpuberth.settings.Settings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;
import tools.jackson.databind.JsonNode;

/** Gives a command a flag for each of some settings. Use it as a mixin. */
class SettingFlags {
    private final List<Setting<?>> offered;
    private final Map<String, OptionSpec> options = new LinkedHashMap<>();

    /** The flags of every command that reads a cluster. */
    SettingFlags() {
        this(Catalog.SHARED);
    }

    SettingFlags(List<Setting<?>> offered) {
        this.offered = offered;
    }

    @Spec
    void addTo(CommandSpec mixin) {
        for (Setting<?> setting : offered) {
            boolean isSwitch = setting.kind().label().isEmpty();
            String fallback = isSwitch || setting.fallback().isEmpty() ? "" : " Default: " + setting.fallback() + ".";
            OptionSpec option = OptionSpec.builder("--" + setting.name())
                    .type(String.class)
                    .paramLabel(isSwitch ? "BOOL" : setting.kind().label())
                    .arity(isSwitch ? "0..1" : "1")
                    .fallbackValue("true")
                    .description(setting.help() + fallback)
                    .build();
            options.put(setting.name(), option);
            mixin.addOption(option);
        }
    }

    Settings load() {
        return load(Json.object());
    }

    /** {@code otherwise} stands in for the settings file when none is named. */
    Settings load(JsonNode otherwise) {
        Map<String, String> given = new HashMap<>();
        options.forEach((name, option) -> {
            String value = option.getValue();
            if (value != null) {
                given.put(name, value);
            }
        });
        return Settings.load(given, System.getenv(), otherwise);
    }
}
