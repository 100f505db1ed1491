package io.gpuberth.cli;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.function.DoubleConsumer;
import java.util.function.LongSupplier;

/** Says how far a long run is. A short one stays silent. */
public final class ProgressLine implements DoubleConsumer, AutoCloseable {
    private static final long SILENT_NANOS = Duration.ofSeconds(2).toNanos();

    private final PrintWriter out;
    private final boolean terminal;
    private final LongSupplier nanos;
    private final long began;
    private int shown = -1;

    /** A terminal gets one line that is rewritten; a log gets a line for each tenth. */
    public ProgressLine(PrintWriter out, boolean terminal, LongSupplier nanos) {
        this.out = out;
        this.terminal = terminal;
        this.nanos = nanos;
        this.began = nanos.getAsLong();
    }

    @Override
    public void accept(double done) {
        int percent = (int) (100 * done);
        boolean news = shown < 0 || (terminal ? percent > shown : percent / 10 > shown / 10);
        if (news && nanos.getAsLong() - began >= SILENT_NANOS) {
            shown = percent;
            out.print("replaying: " + percent + "%" + (terminal ? "\r" : System.lineSeparator()));
            out.flush();
        }
    }

    @Override
    public void close() {
        if (terminal && shown >= 0) {
            out.print(" ".repeat("replaying: 100%".length()) + "\r");
            out.flush();
        }
    }
}
