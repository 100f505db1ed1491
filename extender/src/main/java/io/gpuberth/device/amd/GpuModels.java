package io.gpuberth.device.amd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Fields;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.amd.GpuModel;
import io.gpuberth.model.amd.Mode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** The table of models: the built-in rows, and the settings file's over them. */
final class GpuModels {
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][-\\w.]{0,39}");

    /** Later rows win. */
    private final List<GpuModel> rows = new ArrayList<>();

    private final Set<GpuModel> builtInRows;

    GpuModels(JsonNode overrides) {
        try (InputStream builtIn = requireNonNull(GpuModels.class.getResourceAsStream("models.yaml"))) {
            add(YamlFile.parse(new String(builtIn.readAllBytes(), UTF_8)).get(0));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        builtInRows = Set.copyOf(rows);
        try {
            if (!overrides.isMissingNode()) {
                add(overrides);
            }
        } catch (BadInput e) {
            throw e.in("amd-models");
        }
    }

    /** By an id that the settings add or move, else by a word of the product's name, else by the table's ids. */
    Optional<GpuModel> of(NodeFacts node) {
        String id = hex(node.label(AmdKeys.DEVICE_ID));
        String product = "_" + node.label(AmdKeys.PRODUCT).toLowerCase(Locale.ROOT) + "_";
        Optional<GpuModel> byId = last(model -> model.deviceIds().contains(id));
        return byId.filter(model -> builtInRows.stream()
                        .noneMatch(row -> row.name().equals(model.name())
                                && row.deviceIds().contains(id)))
                .or(() -> last(model -> product.contains("_" + model.name().toLowerCase(Locale.ROOT) + "_")))
                .or(() -> byId);
    }

    private Optional<GpuModel> last(Predicate<GpuModel> test) {
        return rows.stream().filter(test).reduce((earlier, later) -> later);
    }

    private void add(JsonNode list) {
        if (!list.isArray()) {
            throw new BadInput("expected a list of models, each with a name");
        }
        for (int i = 0; i < list.size(); i++) {
            try {
                GpuModel model = read(new Fields(list.get(i)));
                rows.removeIf(row -> row.name().equalsIgnoreCase(model.name()));
                rows.add(model);
            } catch (BadInput e) {
                throw e.in("entry " + (i + 1));
            }
        }
    }

    /** A row for a known name needs only the fields that differ. */
    private GpuModel read(Fields fields) {
        String name = fields.required("name", NAME, "a model's name, such as MI300X");
        GpuModel base =
                last(model -> model.name().equalsIgnoreCase(name)).orElse(new GpuModel(name, Set.of(), 0, 0, Set.of()));
        Set<String> ids =
                fields.words("device-ids").stream().map(GpuModels::deviceId).collect(Collectors.toSet());
        Set<Mode> modes = fields.words("modes").stream().map(GpuModels::mode).collect(Collectors.toSet());
        GpuModel model = new GpuModel(
                base.name(),
                ids.isEmpty() ? base.deviceIds() : Set.copyOf(ids),
                fields.number("memory-gib", base.memoryGib(), 65_536),
                fields.number("cpx-parts", base.cpxParts(), 64),
                modes.isEmpty() ? base.modes() : Set.copyOf(modes));
        fields.rejectUnknown();
        if (model.deviceIds().isEmpty()
                || model.memoryGib() == 0
                || model.cpxParts() == 0
                || model.modes().isEmpty()) {
            throw new BadInput(name + " needs device-ids, modes, and a memory-gib and cpx-parts above 0");
        }
        return model;
    }

    private static String deviceId(String text) {
        if (!hex(text).matches("[0-9a-f]{4}")) {
            throw new BadInput(
                    "device-ids: " + Text.quote(text) + " is not four hex digits in quotes, such as \"74a1\"");
        }
        return hex(text);
    }

    private static Mode mode(String text) {
        return Mode.named(text)
                .orElseThrow(() -> new BadInput("modes: " + Text.quote(text) + " is not a pair such as CPX_NPS4"));
    }

    private static String hex(String id) {
        String lower = id.toLowerCase(Locale.ROOT);
        return lower.startsWith("0x") ? lower.substring(2) : lower;
    }
}
