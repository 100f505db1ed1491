package io.gpuberth.settings;

import io.gpuberth.input.Text;
import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.Strategy;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The values that a setting takes.
 *
 * @param label stands for the value in help; empty for a switch
 */
public record ValueType<T>(String label, String allowed, Function<String, Optional<T>> parser) {
    private static final Map<String, Boolean> BOOLEANS = Map.of(
            "true", true, "yes", true, "on", true, "1", true, "false", false, "no", false, "off", false, "0", false);
    private static final Pattern SPAN = Pattern.compile("(?:(\\d{1,4}) ?h)? ?(?:(\\d{1,5}) ?m)? ?(?:(\\d{1,6}) ?s)?");

    public static final ValueType<Boolean> SWITCH = new ValueType<>(
            "", "true or false", text -> Optional.ofNullable(BOOLEANS.get(text.toLowerCase(Locale.ROOT))));
    public static final ValueType<String> TEXT = new ValueType<>("NAME", "a name", Optional::of);
    public static final ValueType<String> NAME = new ValueType<>(
            "NAME",
            "a name of lower-case letters, digits and dashes",
            text -> Optional.of(text).filter(ObjectRef::isName));
    public static final ValueType<List<String>> NAMES = new ValueType<>(
            "NAME,...",
            "a comma list of names of lower-case letters, digits and dashes",
            text -> Optional.of(List.copyOf(Text.list(text)))
                    .filter(names -> !names.isEmpty() && names.stream().allMatch(ObjectRef::isName)));
    public static final ValueType<ObjectRef> CONFIG_MAP = new ValueType<>(
            "NAMESPACE/NAME",
            "NAMESPACE/NAME, such as kube-system/my-config",
            text -> Optional.of(List.of(text.split("/", -1)))
                    .filter(parts -> parts.size() == 2 && parts.stream().allMatch(ObjectRef::isName))
                    .map(parts -> new ObjectRef("ConfigMap", parts.get(0), parts.get(1))));
    public static final ValueType<LabelSelector> SELECTOR =
            new ValueType<>("SELECTOR", LabelSelector.SYNTAX, LabelSelector::parse);
    public static final ValueType<Path> FILE = new ValueType<>("FILE", "a file's path", ValueType::path);
    public static final ValueType<Address> ADDRESS =
            new ValueType<>("HOST:PORT", "HOST:PORT, such as 127.0.0.1:8765 or [::1]:8765", Address::parse);
    public static final ValueType<Strategy> POLICY =
            new ValueType<>("POLICY", "one of " + String.join(", ", Strategy.labels()), Strategy::named);

    public static ValueType<String> oneOf(String... words) {
        return new ValueType<>(
                String.join("|", words),
                "one of " + String.join(", ", words),
                text -> Arrays.stream(words).filter(text::equalsIgnoreCase).findFirst());
    }

    public static ValueType<Integer> number(int least, int most) {
        return new ValueType<>(
                "N",
                "a whole number from " + least + " to " + most,
                text -> Optional.of(text)
                        .filter(digits -> digits.matches("\\d{1,9}"))
                        .map(Integer::valueOf)
                        .filter(number -> number >= least && number <= most));
    }

    public static ValueType<Duration> duration(int leastSeconds) {
        return new ValueType<>(
                "DURATION",
                "a duration of at least " + leastSeconds + "s with its unit, such as 45s, 5m or 1h30m",
                text -> span(text).filter(span -> span.toSeconds() >= leastSeconds));
    }

    private static Optional<Duration> span(String text) {
        Matcher parts = SPAN.matcher(text.toLowerCase(Locale.ROOT));
        if (text.isEmpty() || !parts.matches()) {
            return Optional.empty();
        }
        long seconds = 0;
        for (int group = 1; group <= 3; group++) {
            seconds = seconds * 60 + (parts.group(group) == null ? 0 : Long.parseLong(parts.group(group)));
        }
        return Optional.of(Duration.ofSeconds(seconds));
    }

    private static Optional<Path> path(String text) {
        try {
            return Optional.of(Path.of(text));
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }
}
