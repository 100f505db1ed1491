package io.gpuberth.cli;

import io.gpuberth.device.amd.AmdVendor;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.report.Installation;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Which nodes the {@code partition} commands may touch. The installed Berth's settings apply where the user gives none. */
final class PartitionScope {
    private PartitionScope() {}

    /** It is bad input if AMD's nodes are ruled out altogether. */
    static LabelSelector nodeSelector(Settings given, Installation installation) {
        Settings installed = installedScope(installation);
        Optional<List<String>> disabled = given.find(Catalog.DISABLED_VENDORS);
        if (disabled.or(() -> installed.find(Catalog.DISABLED_VENDORS))
                .orElse(List.of())
                .contains(AmdVendor.NAME)) {
            String origin = disabled.isPresent() ? "" : " of " + installation.settingsOrigin();
            throw new BadInput("the vendor amd is in disabled-vendors" + origin + ", so Berth leaves AMD nodes alone");
        }
        if (disabled.isPresent()) {
            // Refuses a misspelt name, which must not pass for leave to write.
            Wiring.vendors(given);
        }
        return given.find(Catalog.NODE_SELECTOR)
                .or(() -> installed.find(Catalog.NODE_SELECTOR))
                .orElse(LabelSelector.EVERYTHING);
    }

    /** These entries of the installed Berth's settings file. */
    static JsonNode installed(Installation installation, String... names) {
        ObjectNode entries = Json.object();
        for (String name : names) {
            installation.settings().optional(name).ifPresent(value -> entries.set(name, value));
        }
        return entries;
    }

    private static Settings installedScope(Installation installation) {
        try {
            return Settings.load(
                    Map.of(),
                    Map.of(),
                    installed(installation, Catalog.NODE_SELECTOR.name(), Catalog.DISABLED_VENDORS.name()));
        } catch (BadInput e) {
            throw e.in(installation.settingsOrigin());
        }
    }
}
