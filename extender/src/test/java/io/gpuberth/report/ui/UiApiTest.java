package io.gpuberth.report.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.input.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class UiApiTest {
    private static ServedPage page;

    private record Reply(int status, String head, String body) {}

    @BeforeAll
    static void serve() {
        page = new ServedPage();
    }

    @AfterAll
    static void stop() {
        page.close();
    }

    @Test
    void everyRouteAnswersAsTheOpenApiDescriptionSays() throws IOException {
        JsonNode api = json("/openapi.json");

        assertThat(api.path("paths")).hasSize(8);
        for (Map.Entry<String, JsonNode> path : api.path("paths").properties()) {
            String concrete = path.getKey()
                    .replace("{namespace}/{name}", "research/finetune")
                    .replace("{name}", "mi300x-1");
            assertConforms(
                    json(concrete), path.getValue().at("/get/responses/200/content/application~1json/schema"), api);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /nodes?limit=2&offset=1               | 6 | biren-1 dcu-1
            /nodes?vendor=amd                     | 1 | mi300x-1
            /nodes?trouble=true                   | 1 | t4-1
            /map?trouble=true                     | 1 | t4-1
            /nodes?search=RERANK                  | 1 | a10-1
            /map?search=card_3                    | 1 | biren-1
            /map?namespace=serving                | 3 | a10-1 mi300x-1 t4-1
            /namespaces?offset=1&limit=1          | 3 | serving
            /namespaces?namespace=vision          | 1 | vision
            /pending?vendor=nvidia                | 2 | finetune over-quota
            /pending?namespace=research&search=wi | 1 | too-wide
            """)
    void filtersAndPages(String path, int total, String names) throws IOException {
        JsonNode listing = json(path);

        assertThat(listing.path("total").asInt()).isEqualTo(total);
        assertThat(listing.path("items")
                        .valueStream()
                        .map(item -> item.path("name").asString()))
                .containsExactly(names.split(" "));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /ui/                                   | localhost:8767         | 200 | <title>
            /ui/api/v1/overview                    | [::1]:8767             | 200 | vendors
            /ui/api/v1/overview                    | Berth.example          | 200 | vendors
            /ui/api/v1/overview                    | rebound.example:8767   | 403 | ui-hosts
            /ui/                                   | localhost.example      | 403 | ui-hosts
            /ui/api/v1/nodes?limit=501             | localhost              | 400 | from 0 to 500
            /ui/api/v1/nodes?offset=-1             | localhost              | 400 | offset
            /ui/api/v1/nodes?trouble=maybe         | localhost              | 400 | is not true or false
            /ui/api/v1/node                        | localhost              | 404 | {"error":"there is nothing at
            /ui/api/v2/nodes                       | localhost              | 404 | openapi.json lists
            /ui/api/v1/nodes/absent                | localhost              | 404 | was not found
            /ui/api/v1/pods/default/no/explanation | localhost              | 404 | not a live pod
            """)
    void answers(String path, String host, int status, String said) throws IOException {
        Reply reply = get(path, "Host: " + host);

        assertThat(reply.status()).isEqualTo(status);
        assertThat(reply.body()).contains(said);
        assertThat(reply.head()).contains("Content-Security-Policy: default-src 'none'");
    }

    @Test
    void anUnchangedViewIsNotSentAgain() throws IOException {
        String tag = get(UiApi.ROOT + "/map", "Host: localhost").head().replaceAll("(?s).*ETag: (\\S+).*", "$1");

        assertThat(get(UiApi.ROOT + "/map", "Host: localhost\r\nIf-None-Match: " + tag)
                        .status())
                .isEqualTo(304);
    }

    /** Stricter than OpenAPI: a field that is not described fails too. */
    static void assertConforms(JsonNode value, JsonNode schema, JsonNode api) {
        if (schema.has("$ref")) {
            assertConforms(value, api.at(schema.path("$ref").asString().substring(1)), api);
        } else if (schema.has("oneOf")) {
            assertConforms(value, schema.path("oneOf").path(value.isNull() ? 1 : 0), api);
        } else {
            String type = value.isIntegralNumber()
                    ? "integer"
                    : value.getNodeType().name().toLowerCase(Locale.ROOT);
            assertThat(schema.path("type").toString()).as(value.toString()).contains(type);
            if (schema.has("enum")) {
                assertThat(schema.path("enum")).contains(value);
            }
            if (schema.has("properties")) {
                assertThat(value.propertyNames())
                        .containsExactlyInAnyOrderElementsOf(
                                schema.path("properties").propertyNames());
                value.properties()
                        .forEach(field -> assertConforms(
                                field.getValue(), schema.path("properties").path(field.getKey()), api));
            } else {
                value.forEach(item ->
                        assertConforms(item, schema.path(value.isArray() ? "items" : "additionalProperties"), api));
            }
        }
    }

    private static JsonNode json(String path) throws IOException {
        return Json.parse(get(UiApi.ROOT + path, "Host: localhost").body());
    }

    /** By hand, because Java's client does not let a caller set Host. */
    private static Reply get(String path, String headers) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(page.url()).getPort())) {
            socket.getOutputStream().write(("GET " + path + " HTTP/1.0\r\n" + headers + "\r\n\r\n").getBytes(UTF_8));
            String[] parts = new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
            return new Reply(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
        }
    }
}
