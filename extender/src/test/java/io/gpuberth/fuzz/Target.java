package io.gpuberth.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuberth.device.amd.AmdFixtures;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Quantity;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.report.simulate.TraceReaders;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.PodFixture;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Each parser, with the code that uses what it reads. Anything thrown from here is a finding. */
enum Target {
    QUANTITY(text(Target::quantity)),
    REQUEST(body -> new Bench(Fixtures.CLUSTER).call(body)),
    NODE_ANNOTATIONS(text(Target::nodeAnnotations)),
    POD_ANNOTATIONS(text(Target::podAnnotations)),
    UNHEALTHY_CARDS(text(Target::unhealthyCards)),
    AMD(text(Target::amd)),
    SETTINGS(bytes -> withFile(bytes, Target::settings)),
    CLUSTER_FILE(bytes -> withFile(bytes, Target::clusterFile)),
    TRACE(text(csv -> TraceReaders.ALL.forEach(reader -> unlessRefused(() -> reader.apply(csv)))));

    private static final class Fixtures {
        static final ObjectNode SHARED = NodeFixture.gpushare("shared", 2, 16).build();
        static final List<ObjectNode> CLUSTER = List.of(
                SHARED,
                NodeFixture.biren("biren", 2).build(),
                NodeFixture.nvidia("n", 2, 24_576).build(),
                identified(
                        PodFixture.placedByGpushare("victim", "shared", 0, 12).build()),
                identified(PodFixture.pod("p", Keys.GPU_MEM, 4).build()));
        static final ObjectNode UNREGISTERED = NodeFixture.plain("n")
                .resource(Keys.BIREN, 1)
                .resource(Keys.BIREN_HALF, 2)
                .resource(Keys.NVIDIA, 20)
                .build();
        static final ObjectNode AMD =
                AmdFixtures.mi300x("n", "a").resource(AmdKeys.GPU, 8).build();
    }

    @SuppressWarnings("ImmutableEnumChecker") // no reader keeps state
    private final Consumer<byte[]> reader;

    Target(Consumer<byte[]> reader) {
        this.reader = reader;
    }

    static Target named(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    void read(byte[] input) {
        reader.accept(input);
    }

    /** Well-formed inputs, kept in one file with a line of percent signs between them. */
    List<String> seeds() {
        try (InputStream in = Target.class.getResourceAsStream(label() + ".txt")) {
            return List.of(new String(in.readAllBytes(), UTF_8).strip().split("\n%%\n", -1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void quantity(String text) {
        unlessRefused(() -> Quantity.units(text)).ifPresent(units -> {
            long whole = unlessRefused(() -> Quantity.whole(text)).orElse(units);
            if (units < 0 || units > Quantity.MAX || Quantity.millis(text) < units || whole != units) {
                throw new AssertionError("the readings of one quantity disagree");
            }
        });
    }

    private static void nodeAnnotations(String lines) {
        Bench bench = new Bench(List.of(edited(Fixtures.UNREGISTERED, lines)));
        bench.schedule(identified(PodFixture.pod("p", Keys.BIREN_HALF, 1).build()));
        bench.schedule(identified(PodFixture.pod("q", Keys.NVIDIA, 2)
                .annotate("hami.io/gpu-scheduler-policy", "topology-aware")
                .build()));
    }

    /** The pod comes once as a tenant of each node, and once to be placed. */
    private static void podAnnotations(String lines) {
        List<ObjectNode> objects = new ArrayList<>(Fixtures.CLUSTER.subList(0, 3));
        for (String node : List.of("shared", "biren", "n")) {
            ObjectNode tenant = edited(
                    identified(PodFixture.pod(node).spec("nodeName", node).build()), lines);
            tenant.withObject("/metadata").put("uid", "on-" + node);
            objects.add(tenant);
        }
        new Bench(objects).schedule(edited(identified(PodFixture.pod("p").build()), lines));
    }

    private static void unhealthyCards(String list) {
        ObjectNode configMap = Json.object().put("kind", "ConfigMap");
        configMap.putObject("metadata").put("namespace", "kube-system").put("name", "unhealthy-gpu-shared");
        configMap.putObject("data").put("gpus", list);
        new Bench(List.of(Fixtures.SHARED, configMap))
                .schedule(identified(PodFixture.pod("p", Keys.GPU_MEM, 4).build()));
    }

    /** The first line is DCM's config.json. */
    private static void amd(String text) {
        String[] parts = (text + "\n").split("\n", 2);
        new Bench(List.of(
                        edited(Fixtures.AMD, parts[1]),
                        AmdFixtures.configMap(AmdFixtures.NAMESPACE, "config-manager-config", parts[0])))
                .schedule(identified(PodFixture.pod("p", AmdKeys.GPU, 1).build()));
    }

    private static void settings(Path file) {
        unlessRefused(() -> {
            Settings settings = Settings.load(Map.of("config", file.toString()), Map.of());
            return Bench.vendors(settings.section(Catalog.VENDORS), settings.section(Catalog.AMD_MODELS));
        });
    }

    private static void clusterFile(Path file) {
        unlessRefused(() -> ClusterFile.read(file, Bench.VENDORS.facts())).ifPresent(objects -> {
            List<JsonNode> first = objects.stream().limit(20).toList();
            Bench bench = new Bench(first);
            first.stream()
                    .filter(object -> ClusterFile.kind(object).equals("Pod"))
                    .limit(2)
                    .forEach(bench::schedule);
        });
    }

    /** A line is {@code annotation=value}, {@code @label=value} or {@code +resource=quantity}. */
    private static ObjectNode edited(ObjectNode original, String lines) {
        ObjectNode object = original.deepCopy();
        String amounts = object.has("status") ? "/status/capacity" : "/spec/containers/0/resources/limits";
        lines.lines()
                .map(line -> line.split("=", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> {
                    if (pair[0].startsWith("+")) {
                        object.withObject(amounts).put(pair[0].substring(1), pair[1]);
                    } else if (pair[0].startsWith("@")) {
                        object.withObject("/metadata/labels").put(pair[0].substring(1), pair[1]);
                    } else {
                        object.withObject("/metadata/annotations").put(pair[0], pair[1]);
                    }
                });
        if (object.has("status")) {
            object.withObject("/status").remove("allocatable");
        }
        return object;
    }

    /** Its UID is its name. */
    private static ObjectNode identified(ObjectNode pod) {
        pod.withObject("/metadata").put("namespace", "default").set("uid", pod.at("/metadata/name"));
        return pod;
    }

    private static <T> Optional<T> unlessRefused(Supplier<T> reading) {
        try {
            return Optional.of(reading.get());
        } catch (BadInput refused) {
            return Optional.empty();
        }
    }

    private static Consumer<byte[]> text(Consumer<String> reader) {
        return bytes -> reader.accept(new String(bytes, UTF_8));
    }

    private static void withFile(byte[] bytes, Consumer<Path> reader) {
        try {
            Path file = Files.createTempFile("berth-fuzz", ".yaml");
            try {
                reader.accept(Files.write(file, bytes));
            } finally {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
