package io.gpuberth.scheduler.extender;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Refusal;
import io.gpuberth.scheduler.cache.NodeViewRef;
import io.gpuberth.testkit.NodeFixture;
import io.gpuberth.testkit.StillCluster;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

class NodeNamesTest {
    private static final String[] NAMES = {
        "\"a\"",
        "\"\"",
        "\"\\u0061\"",
        "\"é\"",
        "\"\\\"],\"",
        "\"\\\\\"",
        "\"b-1.c\"",
        "\"a b!\"",
        "\"node-12345.a-long-zone.internal\""
    };
    private static final String[] DAMAGE = {",", "]", "\"", "\\", "\n", "1", "null", "[", "\\x", "\0", " "};

    @Test
    void readsAndEchoesExactlyTheListsThatTheJsonParserReads() {
        Random random = new Random(1);
        int read = 0;
        for (int i = 0; i < 5_000; i++) {
            String list = list(random);
            byte[] body = ("{\"Pod\":{},\"NodeNames\":" + list + (random.nextBoolean() ? "}" : " ,\"Nodes\":null}"))
                    .getBytes(UTF_8);
            List<String> expected = parsed(body);
            if (expected == null) {
                assertThatThrownBy(() -> ExtenderArgs.parse(body), list).isInstanceOf(BadInput.class);
            } else {
                checkEcho(body, expected, random);
                read++;
            }
        }
        assertThat(read).isBetween(2_000, 4_000);
    }

    @Test
    void aBodyCutAnywhereIsRefused() {
        byte[] body = "{\"Pod\":{},\"NodeNames\":[\"a\", \"\\\\b\"] }".getBytes(UTF_8);

        for (int length = 0; length < body.length; length++) {
            byte[] cut = Arrays.copyOf(body, length);
            assertThatThrownBy(() -> ExtenderArgs.parse(cut)).isInstanceOf(BadInput.class);
        }
    }

    @Test
    void findsEveryNodeHoweverItsNameIsSpeltAndNoOther() {
        StillCluster cluster = new StillCluster();
        // "an" and "c0" have the same hash.
        List<String> known = new ArrayList<>(List.of("an", "c0"));
        IntStream.range(0, 100).forEach(i -> known.add("node-" + i));
        known.forEach(name -> cluster.node(NodeFixture.plain(name)));
        // Partly in the order in which they came, and partly not.
        Collections.shuffle(known.subList(0, 50), new Random(1));
        String body = "{\"Pod\":{},\"NodeNames\":[\"node-100\",\"node-\",\"\",\"\\u0061n\","
                + Json.MAPPER.writeValueAsString(known).substring(1) + "}";

        NodeViewRef[] refs = ExtenderArgs.parse(body.getBytes(UTF_8))
                .names()
                .slots(cluster.cache().nameIndex());

        assertThat(Arrays.copyOf(refs, 3)).containsOnlyNulls();
        assertThat(refs[3].view().name()).isEqualTo("an");
        assertThat(Arrays.stream(refs).skip(4).map(ref -> ref.view().name())).containsExactlyElementsOf(known);
    }

    private static void checkEcho(byte[] body, List<String> expected, Random random) {
        NodeNames names = ExtenderArgs.parse(body).names();
        FilterResult result = new FilterResult(body);
        List<String> passed = new ArrayList<>();
        for (int i = 0; i < expected.size(); i++) {
            assertThat(names.name(i)).isEqualTo(expected.get(i));
            if (random.nextBoolean()) {
                result.pass(names.start(i), names.end(i));
                passed.add(expected.get(i));
            } else {
                result.refuse(names.name(i), Refusal.never(Reason.UNKNOWN_NODE, ""));
            }
        }
        assertThat(parsed(result.byName().joined().array())).isEqualTo(passed);
    }

    private static String list(Random random) {
        List<String> names = random.ints(random.nextInt(6), 0, NAMES.length)
                .mapToObj(i -> NAMES[i])
                .toList();
        StringBuilder list = new StringBuilder(String.join(random.nextBoolean() ? "," : " ,\r\n\t", names));
        if (random.nextBoolean()) {
            list.insert(random.nextInt(list.length() + 1), DAMAGE[random.nextInt(DAMAGE.length)]);
        }
        return "[" + list + "]";
    }

    /** Null unless the body is JSON with a list of strings. */
    private static List<String> parsed(byte[] body) {
        try {
            JsonNode list = Json.MAPPER.readTree(body).path("NodeNames");
            return list.valueStream().allMatch(JsonNode::isString)
                    ? list.valueStream().map(JsonNode::asString).toList()
                    : null;
        } catch (JacksonException malformed) {
            return null;
        }
    }
}
