package io.gpuberth.scheduler.cache;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.PodInfo;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.Limits;
import io.gpuberth.kube.PodFacts;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Demand;
import io.gpuberth.model.Host;
import io.gpuberth.model.Need;
import io.gpuberth.model.Preference;
import io.gpuberth.model.Selector;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Reads a watched pod, whatever is odd about it: one that is left out would seem to have freed its devices. */
record PodReader(Vendors vendors) {
    private static final Logger LOG = LoggerFactory.getLogger(PodReader.class);

    PodInfo read(JsonNode stored) {
        PodFacts facts = vendors.facts().podAsStored(stored);
        if (!facts.bound() && facts.spec().schedulerName().equals(PodFacts.PLACEHOLDER_SCHEDULER)) {
            return new PodInfo(facts, new Demand(List.of(), Host.NONE, Preference.NONE), "");
        }
        try {
            PodInfo pod = vendors.pod(facts);
            return facts.unreadable().isEmpty() || !pod.managed()
                    ? pod
                    : new PodInfo(facts, pod.demand(), facts.unreadable());
        } catch (RuntimeException e) {
            LOG.error("Internal fault on {}, which counts as taking whole devices", facts.ref(), e);
            return new PodInfo(facts, wholeDevices(facts), "Berth met an internal fault on this pod; see its log");
        }
    }

    private Demand wholeDevices(PodFacts pod) {
        List<Need> needs = new ArrayList<>();
        for (ManagedResource resource : vendors.resources()) {
            int count = (int)
                    Math.min(Limits.DEVICES_PER_NODE, pod.spec().requests().getOrDefault(resource.name(), 0L));
            List<Ask> asks = pod.spec().containers().stream()
                    .filter(container -> container.limits().containsKey(resource.name()))
                    .map(container -> Ask.whole(container.name(), container.lifetime(), count))
                    .toList();
            if (resource.role() == ManagedResource.Role.ADVERTISED && count > 0 && !asks.isEmpty()) {
                needs.add(new Need(resource.name(), asks, Selector.ANY));
            }
        }
        return new Demand(List.copyOf(needs), pod.spec().host(), Preference.NONE);
    }
}
