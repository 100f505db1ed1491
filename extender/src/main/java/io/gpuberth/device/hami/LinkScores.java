package io.gpuberth.device.hami;

import static java.util.Objects.requireNonNullElse;

import io.gpuberth.model.Links;
import io.gpuberth.model.Pool;
import io.gpuberth.scheduler.bind.stored.StoredJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.type.TypeReference;

/** How well each pair of devices is linked: from the node annotation that scores them, or by the card they are on. */
final class LinkScores {
    /** One card's scores, by the id of the other card. */
    private record CardScores(
            @Nullable String uuid, @Nullable Map<String, Integer> score) {}

    private LinkScores() {}

    static Links ofDies(List<RegisteredDevice> dies) {
        if (dies.stream().anyMatch(die -> die.customInfo() == null)) {
            return Links.UNKNOWN;
        }
        return new Links(dies.stream()
                .map(from -> dies.stream()
                        .map(to -> Objects.equals(from.customInfo(), to.customInfo()) ? 1 : 0)
                        .toList())
                .toList());
    }

    static Links parse(String text, Pool pool) {
        List<CardScores> cards = StoredJson.read(text, new TypeReference<>() {}, "a list");
        if (cards == null || cards.isEmpty()) {
            return Links.UNKNOWN;
        }
        Map<@Nullable String, Map<String, Integer>> byId = new HashMap<>();
        cards.stream()
                .filter(Objects::nonNull)
                .forEach(card -> byId.put(card.uuid(), requireNonNullElse(card.score(), Map.of())));
        return new Links(pool.devices().stream()
                .map(from -> byId.getOrDefault(from.id(), Map.of()))
                .map(scores -> pool.devices().stream()
                        .map(to -> Register.checkRange(
                                to.id(), requireNonNullElse(scores.get(to.id()), 0), Integer.MAX_VALUE))
                        .toList())
                .toList());
    }
}
