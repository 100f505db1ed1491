package io.gpuberth.model.policy;

import io.gpuberth.model.Device;
import io.gpuberth.model.Host;
import io.gpuberth.model.Load;
import io.gpuberth.model.Pool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Demand against supply for one resource: which of the mix's pods each kind of device can expect. */
final class Market {
    static final Market UNKNOWN = new Market(new Sample(Map.of(), Map.of(), Host.NONE), new Kind[0], new Outlook[0]);

    /** Sums are of whole numbers, in these parts of one, so that they do not depend on the order of a map. */
    private static final double PARTS = 1 << 20;

    /** The price of a kind that pods with no other choice would just fill. None costs more than one device. */
    private static final double PRICE_WHEN_FULL = 0.5;

    private final Sample sample;
    private final Kind[] kinds;
    private final Outlook[] outlooks;

    private Market(Sample sample, Kind[] kinds, Outlook[] outlooks) {
        this.sample = sample;
        this.kinds = kinds;
        this.outlooks = outlooks;
    }

    Host hostPerDevice() {
        return sample.hostPerDevice();
    }

    Outlook outlook(Pool pool, Device device) {
        for (int i = 0; i < kinds.length; i++) {
            if (kinds[i].describes(pool, device)) {
                return outlooks[i];
            }
        }
        return Outlook.UNKNOWN;
    }

    /** This very object if nothing has changed. */
    Market updated(Sample next) {
        if (!next.shapes().equals(sample.shapes()) || !next.kinds().equals(sample.kinds())) {
            Kind[] nextKinds = next.kinds().keySet().toArray(Kind[]::new);
            return new Market(next, nextKinds, outlooks(next, nextKinds));
        }
        return next.hostPerDevice().equals(hostPerDevice()) ? this : new Market(next, kinds, outlooks);
    }

    private Outlook[] outlooks(Sample next, Kind[] nextKinds) {
        long[] supply = Arrays.stream(nextKinds).mapToLong(next.kinds()::get).toArray();
        Outlook.Callers[] callers = new Outlook.Callers[nextKinds.length];
        Arrays.setAll(callers, kind -> new Outlook.Callers());
        next.shapes().forEach((shape, pods) -> spread(shape, pods, nextKinds, supply, callers));

        long demand = 0;
        long leastDemand = Long.MAX_VALUE;
        for (int kind = 0; kind < callers.length; kind++) {
            demand += callers[kind].demand() * supply[kind];
            leastDemand = Math.min(leastDemand, callers[kind].demand());
        }
        double meanDemand =
                Math.max(1, (double) demand / Math.max(1, Arrays.stream(supply).sum()));
        long pods = next.shapes().values().stream().mapToLong(Long::longValue).sum();
        List<Leftovers> solved = new ArrayList<>();
        Arrays.stream(outlooks).map(Outlook::leftovers).forEach(solved::add);
        Outlook[] made = new Outlook[callers.length];
        for (int kind = 0; kind < made.length; kind++) {
            // Squared, because a kind with room to spare for the pods that need it is not scarce.
            double excess = (callers[kind].demand() - leastDemand) / meanDemand;
            double price = Math.min(1, PRICE_WHEN_FULL * excess * excess);
            made[kind] = new Outlook(callers[kind], Leftovers.reusing(solved, callers[kind].bySize()), pods, price);
            solved.add(made[kind].leftovers());
        }
        return made;
    }

    /** Shares a shape's pods among the devices that could take them, so that each is filled equally. */
    private static void spread(Sample.Shape shape, long pods, Kind[] kinds, long[] supply, Outlook.Callers[] callers) {
        int[] sizes = new int[kinds.length];
        long room = 0;
        for (int kind = 0; kind < kinds.length; kind++) {
            Load load = kinds[kind].loadOf(shape.ask(), shape.selector());
            if (load != null) {
                sizes[kind] = Math.max(1, Leftovers.steps(Kind.fill(load, kinds[kind].capacity())));
                room += Math.round(PARTS * supply[kind] / sizes[kind]);
            }
        }
        for (int kind = 0; kind < kinds.length; kind++) {
            if (sizes[kind] > 0) {
                long podsPerDevice = Math.round(PARTS * PARTS * pods / sizes[kind] / room);
                callers[kind].add(shape.ask().count(), sizes[kind], pods, podsPerDevice);
            }
        }
    }
}
