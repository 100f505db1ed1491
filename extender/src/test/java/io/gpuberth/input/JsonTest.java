package io.gpuberth.input;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class JsonTest {
    @Test
    void writesTheBytesThatTheMapperDoes() {
        JsonNode tree = Json.parse("""
                {"a\\"": [1, -2.5, 12345678901234, true, null, {}, []], "": {"text": "é\\n\\"🙂\\u0000", "gone": null}}""");

        assertThat(Json.bytes(tree)).isEqualTo(Json.MAPPER.writeValueAsBytes(tree));
    }
}
