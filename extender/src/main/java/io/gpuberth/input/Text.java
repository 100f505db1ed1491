package io.gpuberth.input;

import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Keeps other people's text harmless in messages, and splits the lists that they type. */
public final class Text {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]+");
    private static final Pattern COMMA = Pattern.compile("[,\uFF0C\n]");

    private Text() {}

    /** One line of at most {@code max} characters, with no terminal escapes. */
    public static String line(String text, int max) {
        return UNPRINTABLE.matcher(cut(text, max)).replaceAll(" ");
    }

    /** The first {@code max} characters, and dots if there were more. */
    public static String cut(String text, int max) {
        if (text.length() <= max) {
            return text;
        }
        return text.substring(0, Character.isLowSurrogate(text.charAt(max)) ? max - 1 : max) + "...";
    }

    public static String quote(String text) {
        return '"' + line(text, 64) + '"';
    }

    /** The entries of a comma list, trimmed, without blanks. */
    public static Set<String> list(String text) {
        return COMMA.splitAsStream(text)
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** The message, followed by "; did you mean ...?" if the word looks like a slip for a known one. */
    public static String withHint(String message, String word, Collection<String> known) {
        return nearest(word, known)
                .map(meant -> message + "; did you mean " + meant + "?")
                .orElse(message);
    }

    /** The same question as a sentence of its own. */
    public static Optional<String> didYouMean(String word, Collection<String> known) {
        return nearest(word, known).map(meant -> "Did you mean " + meant + "?");
    }

    /** The known word that this one is most likely a slip for. */
    public static Optional<String> nearest(String word, Collection<String> known) {
        String lower = word.toLowerCase(Locale.ROOT);
        return known.stream()
                .filter(each -> distance(lower, each.toLowerCase(Locale.ROOT)) <= Math.max(2, each.length() / 5))
                .min(Comparator.comparingInt(each -> distance(lower, each.toLowerCase(Locale.ROOT))));
    }

    private static int distance(String one, String other) {
        int[] row = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 1; i <= one.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= other.length(); j++) {
                int replaced = diagonal + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[other.length()];
    }
}
