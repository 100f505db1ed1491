package io.gpuberth.cli;

import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.live.KubeConfigs;
import io.gpuberth.model.Strategy;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Setting;
import io.gpuberth.settings.Settings;
import io.gpuberth.settings.ValueType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/**
 * Answers the shells' scripts and kubectl, in the form that kubectl expects of a plugin: one candidate a line, then
 * {@code :4}, or {@code :0} to have the shell complete a file name.
 */
final class Completer {
    static final String COMMAND = "__complete";

    private static final Duration PATIENCE = Duration.ofSeconds(8);
    private static final WatchSource NAMESPACES = WatchSource.of("Namespace", "");

    private final Map<String, String> given = new HashMap<>();
    private CommandSpec command;
    private @Nullable OptionSpec awaitingValue;

    private Completer(CommandSpec root) {
        this.command = root;
    }

    /** The last word is the one being typed, and may be empty. */
    static List<String> complete(CommandSpec root, List<String> words) {
        Completer completer = new Completer(root);
        words.subList(0, Math.max(0, words.size() - 1)).forEach(completer::read);
        return completer.answer(words.isEmpty() ? "" : words.get(words.size() - 1));
    }

    private void read(String word) {
        String[] parts = word.split("=", 2);
        OptionSpec option = command.optionsMap().get(parts[0]);
        CommandLine subcommand = command.subcommands().get(word);
        if (awaitingValue != null) {
            // Bash makes a word of the sign in --flag=value.
            if (!word.equals("=")) {
                given.put(awaitingValue.longestName().substring(2), word);
                awaitingValue = null;
            }
        } else if (option != null && parts.length == 2) {
            given.put(option.longestName().substring(2), parts[1]);
        } else if (option != null && option.arity().min() > 0) {
            awaitingValue = option;
        } else if (subcommand != null) {
            command = subcommand.getCommandSpec();
        }
    }

    private List<String> answer(String typed) {
        String[] parts = typed.split("=", 2);
        boolean attached = awaitingValue == null && parts.length == 2;
        ArgSpec argument = attached ? command.optionsMap().get(parts[0]) : awaitingValue;
        if (argument == null
                && !typed.startsWith("-")
                && !command.positionalParameters().isEmpty()) {
            argument = command.positionalParameters().get(0);
        }
        if (argument != null && argument.paramLabel().matches("FILE|DIR")) {
            return List.of(":0");
        }
        Stream<String> candidates;
        if (argument != null) {
            candidates = values(argument);
        } else if (typed.startsWith("-")) {
            candidates = command.optionsMap().keySet().stream();
        } else {
            candidates = command.subcommands().keySet().stream();
        }
        String prefix = attached ? parts[1] : typed;
        return Stream.concat(
                        candidates
                                .filter(each -> each.startsWith(prefix))
                                .distinct()
                                .sorted(),
                        Stream.of(":4"))
                .toList();
    }

    private Stream<String> values(ArgSpec argument) {
        String label = argument.paramLabel();
        if (label.contains("|")) {
            return Arrays.stream(label.split("\\|", -1));
        }
        if (label.equals(ValueType.POLICY.label())) {
            return Strategy.labels().stream();
        }
        String kind =
                argument instanceof OptionSpec option && option.longestName().equals("--context") ? "CONTEXT" : label;
        // A cluster that is away must not hang the shell, nor print into its prompt.
        return CompletableFuture.supplyAsync(() -> fromCluster(kind))
                .completeOnTimeout(List.of(), PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .exceptionally(failure -> List.of())
                .join()
                .stream();
    }

    private List<String> fromCluster(String kind) {
        if (!Set.of("CONTEXT", "NODE", "POD", "NAMESPACE").contains(kind)) {
            return List.of();
        }
        Map<String, String> flags = new HashMap<>(given);
        flags.keySet()
                .retainAll(Stream.of(Catalog.KUBECONFIG, Catalog.CONTEXT, Catalog.CLUSTER_FILE, Catalog.CONFIG)
                        .map(Setting::name)
                        .toList());
        Settings settings = Settings.load(flags, System.getenv());
        if (kind.equals("CONTEXT")) {
            return KubeConfigs.contextNames(settings.find(Catalog.KUBECONFIG).orElse(null)).stream()
                    .map(name -> Text.line(name, 300))
                    .toList();
        }
        try (ClusterReader reader = ReportFlags.reader(settings)) {
            String namespace = given.getOrDefault("namespace", reader.namespace());
            WatchSource source = switch (kind) {
                case "NODE" -> WatchSource.NODES;
                case "POD" -> WatchSource.of("Pod", ObjectRef.isName(namespace) ? namespace : "default");
                default -> reader.isLive() ? NAMESPACES : WatchSource.PODS;
            };
            List<String> names = new ArrayList<>();
            String field = source.equals(WatchSource.PODS) ? "/metadata/namespace" : "/metadata/name";
            reader.list(source, object -> names.add(Json.text(object.at(field))));
            return names;
        }
    }
}
