package io.gpuberth.scheduler.extender;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.Nulls;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Limits;
import io.gpuberth.input.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.cfg.CoercionAction;
import tools.jackson.databind.cfg.CoercionInputShape;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.LogicalType;

/** JSON as Go reads and writes the types of {@code k8s.io/kube-scheduler/extender/v1}, within Berth's limits. */
final class WireFormat {
    /** The only strings that it reads are names and UIDs. */
    static final JsonMapper MAPPER = Json.mapper(Json.limits().maxStringLength(Limits.NAME_CHARS))
            .propertyNamingStrategy(PropertyNamingStrategies.UPPER_CAMEL_CASE)
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
            .defaultLocale(Locale.ROOT)
            .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .withCoercionConfig(
                    LogicalType.Textual,
                    text -> List.of(CoercionInputShape.Integer, CoercionInputShape.Float, CoercionInputShape.Boolean)
                            .forEach(shape -> text.setCoercion(shape, CoercionAction.Fail)))
            .changeDefaultNullHandling(nulls -> nulls.withContentNulls(Nulls.FAIL))
            .addModule(new SimpleModule().addAbstractTypeMapping(List.class, LimitedList.class))
            .changeDefaultPropertyInclusion(fields -> fields.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    /** Checks the limit as it is filled, before the request can exhaust the heap. */
    static final class LimitedList<T> extends ArrayList<T> {
        private static final long serialVersionUID = 1;

        @Override
        public boolean add(T item) {
            if (size() == Limits.NODES_PER_REQUEST) {
                throw new BadInput("over the limit of " + Limits.NODES_PER_REQUEST + " nodes or pods in one list");
            }
            return super.add(item);
        }
    }

    private WireFormat() {}

    static <T> T read(byte[] body, Class<T> type) {
        T request;
        try {
            request = MAPPER.readerFor(type).withAttribute(RawObject.BODY, body).readValue(body);
        } catch (MismatchedInputException e) {
            throw mismatch(e);
        } catch (JacksonException e) {
            throw e.getCause() instanceof BadInput refusal ? refusal : Json.malformed(e);
        }
        if (request == null) {
            throw new BadInput("the request must be a JSON object");
        }
        return request;
    }

    /** In JSON's words, where Jackson would name Java classes. */
    private static BadInput mismatch(MismatchedInputException e) {
        String field = e.getPath().stream()
                .map(step ->
                        step.getPropertyName() == null ? "[" + step.getIndex() + "]" : "." + step.getPropertyName())
                .collect(Collectors.joining());
        Class<?> type = e.getTargetType() == null ? Object.class : e.getTargetType();
        String expected =
                type == String.class ? "a string" : List.class.isAssignableFrom(type) ? "a list" : "an object";
        return new BadInput(
                field.isEmpty()
                        ? "the request must be a JSON object"
                        : Text.line(field.substring(1), 300) + " must be " + expected);
    }
}
