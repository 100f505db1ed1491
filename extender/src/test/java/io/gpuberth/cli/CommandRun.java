package io.gpuberth.cli;

import java.io.PrintWriter;
import java.io.StringWriter;

/** One run of the command line, in this JVM. */
public record CommandRun(int exitCode, String out, String err) {
    /** The flag for a cluster with every vendor. */
    public static final String MIXED_CLUSTER = "--cluster-file=src/test/resources/mixed-cluster.yaml";

    public static CommandRun berth(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        int exitCode = Berth.commandLine(arguments)
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(arguments);
        return new CommandRun(exitCode, out.toString(), err.toString());
    }
}
