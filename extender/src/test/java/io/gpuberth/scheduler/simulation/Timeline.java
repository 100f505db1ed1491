package io.gpuberth.scheduler.simulation;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import org.slf4j.helpers.MessageFormatter;

/** Virtual time in milliseconds: what happens next, and a trace of what has happened. */
final class Timeline {
    private record TimedAction(long at, long order, Runnable action) implements Comparable<TimedAction> {
        @Override
        public int compareTo(TimedAction other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(order, other.order);
        }
    }

    private record Line(long at, String format, List<Object> values) {}

    private final PriorityQueue<TimedAction> events = new PriorityQueue<>();
    private final List<Line> lines = new ArrayList<>();
    private long now;
    private long order;

    long now() {
        return now;
    }

    void after(long millis, Runnable action) {
        events.add(new TimedAction(now + millis, order++, action));
    }

    void every(long millis, Runnable action) {
        after(millis, () -> {
            every(millis, action);
            action.run();
        });
    }

    /** An event may call this too, which lets the rest of the world move between two of its own steps. */
    void run(long millis) {
        long until = now + millis;
        while (!events.isEmpty() && events.peek().at() <= until) {
            TimedAction next = events.remove();
            now = next.at();
            next.action().run();
        }
        now = Math.max(now, until);
    }

    /** Each {@code {}} stands for a value. The text is made only if someone reads it. */
    void note(String format, Object... values) {
        lines.add(new Line(now, format, Arrays.asList(values)));
    }

    String trace() {
        StringBuilder trace = new StringBuilder();
        for (Line line : lines) {
            trace.append(String.format(Locale.ROOT, "%8.3f ", line.at() / 1000.0))
                    .append(MessageFormatter.basicArrayFormat(
                            line.format(), line.values().toArray()))
                    .append('\n');
        }
        return trace.toString();
    }
}
