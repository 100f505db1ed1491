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
final class ResourceForecast {
    static final ResourceForecast UNKNOWN = new ResourceForecast(
            new ResourceSample(Map.of(), Map.of(), Host.NONE), new Kind[0], new DeviceKindValue[0]);

    /** Sums are of whole numbers, in these parts of one, so that they do not depend on the order of a map. */
    private static final double PARTS = 1 << 20;

    /** The price of a kind that pods with no other choice would just fill. None costs more than one device. */
    private static final double PRICE_WHEN_FULL = 0.5;

    private final ResourceSample sample;
    private final Kind[] kinds;
    private final DeviceKindValue[] kindValues;

    private ResourceForecast(ResourceSample sample, Kind[] kinds, DeviceKindValue[] kindValues) {
        this.sample = sample;
        this.kinds = kinds;
        this.kindValues = kindValues;
    }

    Host hostPerDevice() {
        return sample.hostPerDevice();
    }

    DeviceKindValue kindValue(Pool pool, Device device) {
        for (int i = 0; i < kinds.length; i++) {
            if (kinds[i].describes(pool, device)) {
                return kindValues[i];
            }
        }
        return DeviceKindValue.UNKNOWN;
    }

    /** This very object if nothing has changed. */
    ResourceForecast updated(ResourceSample next) {
        if (!next.shapes().equals(sample.shapes()) || !next.kinds().equals(sample.kinds())) {
            Kind[] nextKinds = next.kinds().keySet().toArray(Kind[]::new);
            return new ResourceForecast(next, nextKinds, kindValues(next, nextKinds));
        }
        return next.hostPerDevice().equals(hostPerDevice()) ? this : new ResourceForecast(next, kinds, kindValues);
    }

    private DeviceKindValue[] kindValues(ResourceSample next, Kind[] nextKinds) {
        long[] supply = Arrays.stream(nextKinds).mapToLong(next.kinds()::get).toArray();
        DeviceKindValue.ExpectedPods[] expectedPods = new DeviceKindValue.ExpectedPods[nextKinds.length];
        Arrays.setAll(expectedPods, kind -> new DeviceKindValue.ExpectedPods());
        next.shapes().forEach((shape, pods) -> spread(shape, pods, nextKinds, supply, expectedPods));

        long demand = 0;
        long leastDemand = Long.MAX_VALUE;
        for (int kind = 0; kind < expectedPods.length; kind++) {
            demand += expectedPods[kind].demand() * supply[kind];
            leastDemand = Math.min(leastDemand, expectedPods[kind].demand());
        }
        double meanDemand =
                Math.max(1, (double) demand / Math.max(1, Arrays.stream(supply).sum()));
        long pods = next.shapes().values().stream().mapToLong(Long::longValue).sum();
        List<LeftoverValues> solved = new ArrayList<>();
        Arrays.stream(kindValues).map(DeviceKindValue::leftovers).forEach(solved::add);
        DeviceKindValue[] made = new DeviceKindValue[expectedPods.length];
        for (int kind = 0; kind < made.length; kind++) {
            // Squared, because a kind with room to spare for the pods that need it is not scarce.
            double excess = (expectedPods[kind].demand() - leastDemand) / meanDemand;
            double price = Math.min(1, PRICE_WHEN_FULL * excess * excess);
            made[kind] = new DeviceKindValue(
                    expectedPods[kind], LeftoverValues.reusing(solved, expectedPods[kind].bySize()), pods, price);
            solved.add(made[kind].leftovers());
        }
        return made;
    }

    /** Shares a shape's pods among the devices that could take them, so that each is filled equally. */
    private static void spread(
            ResourceSample.RequestShape shape,
            long pods,
            Kind[] kinds,
            long[] supply,
            DeviceKindValue.ExpectedPods[] expectedPods) {
        int[] sizes = new int[kinds.length];
        long room = 0;
        for (int kind = 0; kind < kinds.length; kind++) {
            Load load = kinds[kind].loadOf(shape.ask(), shape.selector());
            if (load != null) {
                sizes[kind] = Math.max(1, LeftoverValues.steps(Kind.fill(load, kinds[kind].capacity())));
                room += Math.round(PARTS * supply[kind] / sizes[kind]);
            }
        }
        for (int kind = 0; kind < kinds.length; kind++) {
            if (sizes[kind] > 0) {
                long podsPerDevice = Math.round(PARTS * PARTS * pods / sizes[kind] / room);
                expectedPods[kind].add(shape.ask().count(), sizes[kind], pods, podsPerDevice);
            }
        }
    }
}
