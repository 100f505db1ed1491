package io.gpuberth.device.gpushare;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import java.util.BitSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A list of card indexes as people type it: {@code 0,2}, {@code 0 2}, {@code [0, 2]} or {@code 0-2}. */
final class CardList {
    private static final Pattern SEPARATORS = Pattern.compile("[\\s\\h,;\uFF0C\uFF1B\u3001\\[\\]\"']+");
    private static final Pattern CARDS = Pattern.compile("(\\d{1,4})(?:-(\\d{1,4}))?");

    private CardList() {}

    static Set<String> parse(String text) {
        BitSet cards = new BitSet();
        for (String entry :
                SEPARATORS.splitAsStream(text).filter(each -> !each.isEmpty()).toList()) {
            Matcher range = CARDS.matcher(entry);
            int first = range.matches() ? Integer.parseInt(range.group(1)) : -1;
            int last = first < 0 || range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (first < 0 || last < first) {
                throw new BadInput(Text.quote(entry) + " is not a card index; write a list such as 0,2");
            }
            cards.set(first, last + 1);
        }
        return cards.stream().mapToObj(Integer::toString).collect(Collectors.toSet());
    }
}
