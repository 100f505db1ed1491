package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import io.gpuberth.server.Logging;
import io.gpuberth.server.Version;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The command line. It exits with 0 on success, 1 on a failure, and 2 on bad input. */
@Command(
        name = "berth",
        description = "A kube-scheduler extender for clusters that share GPUs.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Version.class,
        usageHelpAutoWidth = true)
public final class Berth {
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            ServeCommand.class,
            SchedulerConfigCommand.class,
            InspectCommand.class,
            ExplainCommand.class,
            DoctorCommand.class,
            DefragCommand.class,
            DrainCommand.class,
            SimulateCommand.class,
            PartitionCommand.class,
            ReleasePodsCommand.class,
            CompletionCommand.class,
            KubectlPluginCommand.class,
            CommandLine.HelpCommand.class);

    private Berth() {}

    public static void main(String[] arguments) {
        Logging.configure(false, "warn");
        // Half-typed words are not for the parser.
        if (arguments.length > 0 && arguments[0].equals(Completer.COMMAND)) {
            Completer.complete(
                            commandLine().getCommandSpec(), List.of(arguments).subList(1, arguments.length))
                    .forEach(System.out::println);
            System.exit(0);
        }
        System.exit(commandLine(arguments).execute(arguments));
    }

    /** Reading a command's options takes time, so the others are left out when the first argument names one. */
    static CommandLine commandLine(String... arguments) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(type -> arguments.length > 0
                        && type != CommandLine.HelpCommand.class
                        && requireNonNull(type.getAnnotation(Command.class))
                                .name()
                                .equals(arguments[0]))
                .toList();
        CommandLine berth = new CommandLine(new Berth());
        (named.isEmpty() ? COMMANDS : named).forEach(berth::addSubcommand);
        return berth.setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof BadInput || failure instanceof ApiException)) {
                        throw failure;
                    }
                    command.getErr().println("berth: " + failure.getMessage());
                    return failure instanceof BadInput ? CommandLine.ExitCode.USAGE : CommandLine.ExitCode.SOFTWARE;
                });
    }
}
