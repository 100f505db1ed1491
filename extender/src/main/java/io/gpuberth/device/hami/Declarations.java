package io.gpuberth.device.hami;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.gpuberth.device.Vendor;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Fields;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads the shipped declarations and an operator's own. */
public final class Declarations {
    private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9-]{0,30}");
    private static final Pattern WORD = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,30}");
    private static final Pattern KEY =
            Pattern.compile("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?");
    private static final String A_WORD = "a word of letters, digits, - and _";
    private static final String A_KEY = "a name with a domain, such as example.com/gpu";

    /** The plugins read a size as a 32-bit number, which the largest limit times this still is. */
    private static final int MAX_MEMORY_FACTOR = 2_048;

    private static final int MAX_DEFAULT_MEMORY = 999_999;

    private Declarations() {}

    /** An operator's declaration under a shipped name changes only the fields that it gives. */
    public static List<Vendor> vendors(JsonNode declared) {
        if (!declared.isMissingNode() && !declared.isArray()) {
            throw new BadInput("vendors: expected a list of declarations");
        }
        Map<String, JsonNode> byName = new LinkedHashMap<>();
        for (JsonNode each : shipped()) {
            // Settings from before that field may give its resource another use.
            if (each.has("replicas") && holds(declared, each.get("replicas"))) {
                ((ObjectNode) each).remove("replicas");
            }
            byName.put(Json.text(each.path("name")), each);
        }
        Set<String> seen = new HashSet<>();
        for (JsonNode each : declared) {
            String name =
                    within("[" + seen.size() + "]", () -> new Fields(each).required("name", NAME, "a lower-case word"));
            if (!seen.add(name)) {
                throw new BadInput("vendors: " + name + " is declared twice");
            }
            byName.merge(name, each, (old, given) -> ((ObjectNode) old).setAll((ObjectNode) given));
        }
        List<Declaration> all = byName.entrySet().stream()
                .map(entry -> within(" " + entry.getKey(), () -> read(new Fields(entry.getValue()))))
                .toList();
        requireDistinct(all, "register", Declaration::register);
        requireDistinct(all, "key", Declaration::key);
        requireDistinctResources(all);
        return all.stream().<Vendor>map(HamiVendor::new).toList();
    }

    private static boolean holds(JsonNode tree, JsonNode value) {
        return tree.equals(value) || tree.valueStream().anyMatch(child -> holds(child, value));
    }

    private static Declaration read(Fields fields) {
        Declaration declaration = new Declaration(
                fields.required("name", NAME, "a lower-case word"),
                fields.required("register", KEY, A_KEY),
                fields.required("key", WORD, A_WORD),
                fields.required("type", WORD, A_WORD),
                splits(fields),
                key(fields, "replicas"),
                new Declaration.ShareResources(
                        key(fields, "memory"),
                        Math.max(1, fields.number("memory-factor", 1, MAX_MEMORY_FACTOR)),
                        fields.number("default-memory", 0, MAX_DEFAULT_MEMORY),
                        key(fields, "memory-percent"),
                        key(fields, "cores"),
                        fields.number("default-cores", 0, 100),
                        key(fields, "priority")),
                new Declaration.AnnotationKeys(
                        key(fields, "use-ids"),
                        key(fields, "nouse-ids"),
                        key(fields, "use-types"),
                        key(fields, "nouse-types"),
                        key(fields, "numa-bind"),
                        key(fields, "mode"),
                        key(fields, "links")),
                fields.words("quirks").stream().map(Declarations::quirk).collect(Collectors.toSet()));
        fields.rejectUnknown();
        if (declaration.splits().size() > 1 && declaration.shares().any()) {
            throw new BadInput("splits: cannot be combined with memory, memory-percent or cores");
        }
        if (declaration.shares().cores().isEmpty()
                && (declaration.shares().defaultCores() > 0 || declaration.has(Declaration.Quirk.WHOLE_TAKES_CORES))) {
            throw new BadInput("cores: missing, although default-cores or whole-takes-cores is given");
        }
        if (declaration.shares().memory().isEmpty()
                && (declaration.shares().defaultMemory() > 0
                        || declaration.shares().memoryFactor() > 1)) {
            throw new BadInput("memory: missing, although default-memory or memory-factor is given");
        }
        return declaration;
    }

    private static Map<Integer, String> splits(Fields fields) {
        Map<Integer, String> splits = new TreeMap<>(Map.of(1, fields.required("count", KEY, A_KEY)));
        JsonNode given = fields.raw("splits");
        try {
            Fields byParts = new Fields(given.isMissingNode() ? Json.object() : given);
            for (String parts : given.propertyNames()) {
                if (!parts.matches("[2-9]|[1-9]\\d")) {
                    throw new BadInput(Text.quote(parts) + " is not a number of parts from 2 to 99");
                }
                splits.put(Integer.parseInt(parts), byParts.required(parts, KEY, A_KEY));
            }
        } catch (BadInput e) {
            throw e.in("splits");
        }
        return splits;
    }

    private static String key(Fields fields, String field) {
        return fields.optional(field, KEY, A_KEY);
    }

    private static Declaration.Quirk quirk(String label) {
        Map<String, Declaration.Quirk> byLabel = new TreeMap<>();
        Arrays.stream(Declaration.Quirk.values()).forEach(quirk -> byLabel.put(quirk.label(), quirk));
        Declaration.Quirk quirk = byLabel.get(label);
        if (quirk == null) {
            throw new BadInput(
                    "quirks: " + Text.quote(label) + " is not one of " + String.join(", ", byLabel.keySet()));
        }
        return quirk;
    }

    private static void requireDistinct(List<Declaration> all, String field, Function<Declaration, String> value) {
        Map<String, String> owners = new HashMap<>();
        for (Declaration each : all) {
            String other = owners.put(value.apply(each), each.name());
            if (other != null) {
                throw new BadInput(
                        "vendors " + each.name() + ": " + field + ": " + value.apply(each) + " belongs to " + other);
            }
        }
    }

    private static void requireDistinctResources(List<Declaration> all) {
        Map<String, String> owners = new HashMap<>();
        for (Declaration each : all) {
            Map<String, String> fields = new HashMap<>();
            each.resourcesByField().forEach((field, resource) -> {
                String earlier = fields.put(resource, field);
                String owner = owners.put(resource, each.name());
                if (owner != null) {
                    throw new BadInput("vendors " + each.name() + ": " + field + ": " + resource
                            + (earlier != null ? " is already its " + earlier : " belongs to " + owner));
                }
            });
        }
    }

    private static <T> T within(String which, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (BadInput e) {
            throw e.in("vendors" + which);
        }
    }

    private static JsonNode shipped() {
        try (InputStream in = requireNonNull(Declarations.class.getResourceAsStream("vendors.yaml"))) {
            return YamlFile.parse(new String(in.readAllBytes(), UTF_8)).get(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
