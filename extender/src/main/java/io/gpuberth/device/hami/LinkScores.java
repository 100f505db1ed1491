package io.gpuberth.device.hami;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.model.Links;
import io.gpuberth.model.Pool;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** How well each pair of devices is linked: from the node annotation that scores them, or by the card they are on. */
final class LinkScores {
    private LinkScores() {}

    static Links ofDies(List<Register.Entry> dies) {
        if (dies.stream().anyMatch(die -> die.card().isEmpty())) {
            return Links.UNKNOWN;
        }
        return new Links(dies.stream()
                .map(from -> dies.stream()
                        .map(to -> from.card().equals(to.card()) ? 1 : 0)
                        .toList())
                .toList());
    }

    static Links parse(String text, Pool pool) {
        JsonNode list = Json.parse(text);
        if (!list.isArray() && !list.isNull()) {
            throw new BadInput("it is not a list");
        }
        Map<String, JsonNode> byId = new HashMap<>();
        list.forEach(card -> byId.put(Json.text(card.path("uuid")), card.path("score")));
        if (byId.isEmpty()) {
            return Links.UNKNOWN;
        }
        return new Links(pool.devices().stream()
                .map(from -> byId.getOrDefault(from.id(), Json.object()))
                .map(scores -> pool.devices().stream()
                        .map(to -> (int) Json.count(scores, to.id(), Integer.MAX_VALUE))
                        .toList())
                .toList());
    }
}
