package io.gpuberth.settings;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The settings in force. Every one that was given has been checked, even if another overrides it. */
public final class Settings {
    static final String VARIABLE_PREFIX = "BERTH_";

    private static final String FILE_VERSION = "1";
    /** The kubelet sets these for every Service whose name starts with "berth". */
    private static final Pattern SERVICE_LINK =
            Pattern.compile("BERTH_(.*_)?(SERVICE_HOST|SERVICE_PORT(_.*)?|PORT|PORT_\\d+_(TCP|UDP|SCTP)(_.*)?)");

    private final Map<Setting<?>, Object> values = new HashMap<>();
    private JsonNode file = Json.object();

    private Settings() {}

    /** The defaults alone. */
    public static Settings defaults() {
        return load(Map.of(), Map.of());
    }

    /** The flags are keyed by setting name. */
    public static Settings load(Map<String, String> flags, Map<String, String> environment) {
        return load(flags, environment, Json.object());
    }

    /** The mapping stands in for the settings file when none is named. */
    public static Settings load(Map<String, String> flags, Map<String, String> environment, JsonNode otherwise) {
        Settings settings = new Settings();
        for (Setting<?> setting : Catalog.all()) {
            settings.set(setting, setting.fallback(), setting.name());
        }
        String config =
                flags.getOrDefault(Catalog.CONFIG.name(), environment.getOrDefault(Catalog.CONFIG.variable(), ""));
        if (!config.isBlank()) {
            settings.readFile(Catalog.CONFIG.parse(config, "--config"));
        } else {
            settings.readMapping(otherwise);
        }
        settings.readVariables(environment);
        for (Setting<?> setting : Catalog.all()) {
            settings.set(setting, flags.getOrDefault(setting.name(), ""), "--" + setting.name());
        }
        return settings;
    }

    /** What is wrong with each entry of a settings file. It opens none of the files that they name. */
    public static List<String> faults(JsonNode mapping) {
        List<String> faults = new ArrayList<>();
        mapping.forEachEntry((name, value) -> {
            try {
                new Settings().readMapping(Json.object().set(name, value));
            } catch (BadInput e) {
                faults.add(e.getMessage().replaceFirst(" The settings are: .*", ""));
            }
        });
        return faults;
    }

    /** These settings and the file's sections, with every other setting at its default. */
    public Settings only(List<Setting<?>> kept) {
        Settings fewer = defaults();
        fewer.file = file;
        kept.forEach(setting -> find(setting).ifPresent(value -> fewer.values.put(setting, value)));
        return fewer;
    }

    /** Whether the three are given. It is bad input if only some are. */
    public boolean givenTogether(Setting<?> a, Setting<?> b, Setting<?> c) {
        long given = Stream.of(a, b, c).filter(values::containsKey).count();
        if (given == 1 || given == 2) {
            throw new BadInput(
                    a.name() + ", " + b.name() + " and " + c.name() + " go together: give all three, or none");
        }
        return given == 3;
    }

    /** For a setting that has a default, or is known to be given. */
    public <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow();
    }

    @SuppressWarnings("unchecked") // each value came from its own setting's parser
    public <T> Optional<T> find(Setting<T> setting) {
        return Optional.ofNullable((T) values.get(setting));
    }

    /** One of {@link Catalog#SECTIONS}; a missing node when the file lacks it. */
    public JsonNode section(String name) {
        return file.hasNonNull(name) ? file.path(name) : Json.MAPPER.missingNode();
    }

    private void set(Setting<?> setting, String text, String origin) {
        if (!text.isBlank()) {
            values.put(setting, setting.parse(text, origin));
        }
    }

    private void readVariables(Map<String, String> environment) {
        Map<String, Setting<?>> byVariable = new LinkedHashMap<>();
        Catalog.all().forEach(setting -> byVariable.put(setting.variable(), setting));
        new TreeMap<>(environment).forEach((name, text) -> {
            Setting<?> setting = byVariable.get(name);
            if (setting != null) {
                set(setting, text, name);
            } else if (name.startsWith(VARIABLE_PREFIX)
                    && !SERVICE_LINK.matcher(name).matches()) {
                throw unknown("variable", name, byVariable.keySet());
            }
        });
    }

    private void readFile(Path path) {
        List<JsonNode> documents = YamlFile.read(path);
        try {
            if (documents.size() > 1 || !documents.stream().allMatch(JsonNode::isObject)) {
                throw new BadInput("expected one mapping of settings, such as \"node-policy: spread\"");
            }
            documents.forEach(this::readMapping);
        } catch (BadInput e) {
            throw e.in(path.toString());
        }
    }

    private void readMapping(JsonNode mapping) {
        file = mapping;
        Map<String, Setting<?>> byName = new LinkedHashMap<>();
        Catalog.all().stream()
                .filter(each -> !each.equals(Catalog.CONFIG))
                .forEach(each -> byName.put(each.name(), each));
        String version = Json.wholeText(mapping.path("version"));
        if (!version.isEmpty() && !version.equals(FILE_VERSION)) {
            throw new BadInput("version: " + Text.quote(version) + " is not " + FILE_VERSION
                    + ", the version that this release reads");
        }
        for (Map.Entry<String, JsonNode> entry : mapping.properties()) {
            String name = entry.getKey();
            Setting<?> setting = byName.get(name);
            if (setting != null && entry.getValue().isContainer()) {
                throw new BadInput(name + ": expected " + setting.kind().allowed() + ", not a list or mapping");
            } else if (setting != null) {
                set(setting, Json.wholeText(entry.getValue()), name);
            } else if (!name.equals("version") && !Catalog.SECTIONS.contains(name)) {
                throw unknown(
                        "setting",
                        name,
                        Stream.concat(byName.keySet().stream(), Catalog.SECTIONS.stream())
                                .toList());
            }
        }
    }

    private static BadInput unknown(String what, String name, Collection<String> known) {
        String hint =
                Text.didYouMean(name, known).map(question -> " " + question).orElse("");
        return new BadInput("unknown " + what + " " + Text.quote(name) + "." + hint + " The " + what + "s are: "
                + String.join(", ", known));
    }
}
