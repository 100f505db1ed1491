package io.gpuberth.model.explain;

import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Fit;
import io.gpuberth.model.Load;
import io.gpuberth.model.Need;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.Pool;
import io.gpuberth.model.Reason;
import io.gpuberth.model.Selector;
import java.util.Arrays;

/**
 * Scores how close a node comes to fitting a pod, so that an explanation can show the nearest misses. It is cheap
 * enough to run on every node.
 */
public final class Nearness {
    private Nearness() {}

    /** From 0 to 1: the part of its worst-served ask that the best devices could give now. */
    public static double of(NodeState node, Demand demand) {
        double worst = 1;
        for (Need need : demand.needs()) {
            Pool pool = node.pool(need.resource());
            if (pool == null || pool.closed() != null) {
                return 0;
            }
            for (Ask ask : need.asks()) {
                double[] served = new double[pool.devices().size()];
                Arrays.setAll(served, device -> served(pool, device, ask, need.selector()));
                Arrays.sort(served);
                double best = 0;
                for (int at = Math.max(0, served.length - ask.count()); at < served.length; at++) {
                    best += served[at];
                }
                worst = Math.min(worst, best / ask.count());
            }
        }
        return worst;
    }

    private static double served(Pool pool, int device, Ask ask, Selector selector) {
        Reason reason = Fit.rejects(pool, device, ask, selector);
        if (reason == null) {
            return 1;
        }
        if (Fit.rejects(pool, device, new Ask(ask.container(), ask.lifetime(), 1, 1, 0, 0), selector) != null) {
            return 0;
        }
        Load free = Room.free(pool, device);
        Load wanted = ask.loadOn(pool.devices().get(device));
        return Math.min(part(free.memory(), wanted.memory()), part(free.cores(), wanted.cores()));
    }

    private static double part(long free, long wanted) {
        return wanted <= free ? 1 : (double) free / wanted;
    }
}
