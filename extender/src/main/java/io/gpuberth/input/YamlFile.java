package io.gpuberth.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.mozilla.universalchardet.ReaderFactory;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.constructor.StandardConstructor;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads the documents of a YAML or JSON file, however an editor or a shell saved it. */
public final class YamlFile {
    /** Anchors can nest so that a small file stands for an enormous one. */
    private static final int MAX_VALUES_PER_CHARACTER = 50;

    private static final long MAX_VALUES_BY_ANCHORS = 2_000_000;

    private YamlFile() {}

    public static List<JsonNode> read(Path file) {
        try {
            return parse(text(file));
        } catch (BadInput e) {
            throw e.in(file.toString());
        }
    }

    public static String text(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return text(in);
        } catch (NoSuchFileException e) {
            throw new BadInput("no such file");
        } catch (IOException e) {
            throw new BadInput("cannot be read (" + e + ")");
        }
    }

    /** From UTF-8, from UTF-16 as PowerShell redirects it, or from a Windows code page, without the byte order mark. */
    public static String text(InputStream in) throws IOException {
        StringWriter text = new StringWriter();
        ReaderFactory.createBufferedReader(in.readAllBytes(), UTF_8).transferTo(text);
        return text.toString();
    }

    /** Empty documents are left out. */
    public static List<JsonNode> parse(String text) {
        String start = text.stripLeading();
        if (Stream.of("{", "[", "//", "/*").noneMatch(start::startsWith)) {
            return yaml(text);
        }
        try {
            return json(text);
        } catch (JacksonException notJson) {
            try {
                return yaml(text);
            } catch (BadInput notYamlEither) {
                String line = notJson.getLocation() == null
                        ? "JSON"
                        : "line " + notJson.getLocation().getLineNr();
                throw Json.malformed(notJson).in(line);
            }
        }
    }

    private static List<JsonNode> json(String text) {
        List<JsonNode> documents = new ArrayList<>();
        try (JsonParser parser =
                Json.MAPPER.reader().with(JsonReadFeature.ALLOW_JAVA_COMMENTS).createParser(text)) {
            while (parser.nextToken() != null) {
                documents.add(Json.MAPPER
                        .reader()
                        .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                        .with(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
                        .readTree(parser));
            }
        }
        return documents;
    }

    private static List<JsonNode> yaml(String text) {
        LoadSettings settings = LoadSettings.builder()
                .setSchema(new CoreSchema())
                .setCodePointLimit(Integer.MAX_VALUE)
                .setMaxAliasesForCollections(100_000)
                .build();
        long budget = Math.min(text.length() + MAX_VALUES_BY_ANCHORS, (text.length() + 1L) * MAX_VALUES_PER_CHARACTER);
        List<JsonNode> documents = new ArrayList<>();
        try {
            for (Node composed : new Compose(settings).composeAllFromString(text)) {
                budget = spend(composed, 0, budget);
                Object document = new StandardConstructor(settings).constructSingleDocument(Optional.of(composed));
                if (document != null) {
                    documents.add(tree(document));
                }
            }
        } catch (MarkedYamlEngineException e) {
            String line = e.getProblemMark()
                    .map(Mark::getLine)
                    .map(at -> "line " + (at + 1) + ": ")
                    .orElse("");
            throw new BadInput(line + "malformed YAML (" + Text.line(String.valueOf(e.getProblem()), 160) + ")"
                    + unseenCause(text));
        } catch (YamlEngineException e) {
            throw new BadInput(
                    "malformed YAML (" + Text.line(String.valueOf(e.getMessage()), 160) + ")" + unseenCause(text));
        } catch (StackOverflowError e) {
            throw tooDeep();
        }
        return documents;
    }

    /** Counts the values before any is built, since even using one as a key would walk all that it stands for. */
    private static long spend(Node node, int depth, long budget) {
        if (depth > Limits.JSON_DEPTH || budget < 0) {
            throw tooDeep();
        }
        long left = budget - 1;
        if (node instanceof MappingNode mapping) {
            for (NodeTuple entry : mapping.getValue()) {
                left = spend(entry.getValueNode(), depth + 1, spend(entry.getKeyNode(), depth + 1, left));
            }
        } else if (node instanceof SequenceNode sequence) {
            for (Node item : sequence.getValue()) {
                left = spend(item, depth + 1, left);
            }
        }
        return left;
    }

    private static JsonNode tree(@Nullable Object value) {
        if (value instanceof Map<?, ?> mapping) {
            ObjectNode object = Json.object();
            mapping.forEach((key, each) -> object.set(Json.text(tree(key)), tree(each)));
            return object;
        }
        if (value instanceof Collection<?> sequence) {
            ArrayNode array = Json.MAPPER.createArrayNode();
            sequence.forEach(each -> array.add(tree(each)));
            return array;
        }
        return value instanceof String text ? Json.MAPPER.stringNode(text) : Json.MAPPER.valueToTree(value);
    }

    /** What an editor does not show. At a no-break space from a web page, the parser stumbles only on a later line. */
    private static String unseenCause(String text) {
        if (text.contains("\0")) {
            return "; it is binary, or UTF-16 without a byte order mark";
        }
        int at = text.indexOf('\u00A0');
        return at < 0
                ? ""
                : "; line " + text.substring(0, at + 1).lines().count()
                        + " has a no-break space, which YAML does not take for a space";
    }

    private static BadInput tooDeep() {
        return new BadInput("nested more than " + Limits.JSON_DEPTH + " deep, or with anchors that expand without end");
    }
}
