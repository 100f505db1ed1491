package io.gpuberth.model;

import java.util.List;

/** The asks of one need, numbered in the order in which they get their devices. */
final class OrderedContainers {
    private final Ask[] asks;
    private final int[] positions;
    private final int steady;

    OrderedContainers(List<Ask> inPodOrder) {
        asks = new Ask[inPodOrder.size()];
        positions = new int[asks.length];
        int inits = 0;
        // Sorted by hand, since this runs for every node.
        for (int position = 0; position < asks.length; position++) {
            Ask ask = inPodOrder.get(position);
            int at = position;
            for (; at > 0 && compare(ask, asks[at - 1]) < 0; at--) {
                asks[at] = asks[at - 1];
                positions[at] = positions[at - 1];
            }
            asks[at] = ask;
            positions[at] = position;
            inits += ask.lifetime() == Lifetime.INIT ? 1 : 0;
        }
        steady = asks.length - inits;
    }

    int size() {
        return asks.length;
    }

    /** How many run for the pod's whole life. They come first. */
    int steady() {
        return steady;
    }

    Ask ask(int container) {
        return asks[container];
    }

    /** Its place among the need's asks. */
    int position(int container) {
        return positions[container];
    }

    boolean isInit(int container) {
        return container >= steady;
    }

    /** Whether a steady container is running while the other one runs. */
    boolean runsBeside(int steadyOne, int other) {
        return !isInit(other)
                || (asks[steadyOne].lifetime() == Lifetime.SIDECAR && positions[steadyOne] < positions[other]);
    }

    /** How many init containers must leave room for this steady one. */
    int initsBeside(int steadyOne) {
        int inits = 0;
        for (int init = steady; init < asks.length; init++) {
            inits += runsBeside(steadyOne, init) ? 1 : 0;
        }
        return inits;
    }

    /** Whether all ask for the same share of one device, so that no choice of one matters to the others. */
    boolean areInterchangeable() {
        return steady == asks.length && asks[0].count() == 1 && compare(asks[0], asks[asks.length - 1]) == 0;
    }

    /** Large asks before small ones, and init containers last, since they can reuse what the others hold. */
    private static int compare(Ask one, Ask other) {
        int order = Boolean.compare(one.lifetime() == Lifetime.INIT, other.lifetime() == Lifetime.INIT);
        order = order != 0 ? order : Integer.compare(percent(other), percent(one));
        order = order != 0 ? order : Long.compare(other.memory(), one.memory());
        order = order != 0 ? order : Integer.compare(other.count(), one.count());
        // One that sets no limit on cores needs some to be left, so it goes before those that take them.
        order = order != 0 ? order : Boolean.compare(one.cores() > 0, other.cores() > 0);
        return order != 0 ? order : Integer.compare(other.cores(), one.cores());
    }

    private static int percent(Ask ask) {
        return ask.memory() > 0 ? 0 : ask.memoryPercent();
    }
}
