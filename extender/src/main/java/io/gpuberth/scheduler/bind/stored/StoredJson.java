package io.gpuberth.scheduler.bind.stored;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DatabindException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.json.JsonMapper;

/** Reads the JSON of an annotation into records. Unknown fields are ignored, and a mistyped one is a fault. */
public final class StoredJson {
    private static final JsonMapper MAPPER = Json.MAPPER
            .rebuild()
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            // Go leaves zeros out.
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .build();

    private StoredJson() {}

    /** @param expected what the whole text should be, such as "a list" */
    public static <T> @Nullable T read(String text, TypeReference<T> type, String expected) {
        try {
            return MAPPER.readValue(text, type);
        } catch (DatabindException | InputCoercionException e) {
            // Broken syntax is the better explanation, wherever it lies.
            Json.parse(text);
            String field = e.getPath().isEmpty()
                    ? ""
                    : e.getPath().get(e.getPath().size() - 1).getPropertyName();
            throw new BadInput(
                    field == null
                            ? "an entry is not an object"
                            : field.isEmpty()
                                    ? "it is not " + expected
                                    : Text.line(field, 80) + " is of the wrong type, or too large");
        } catch (JacksonException e) {
            throw Json.malformed(e);
        }
    }
}
