package io.gpuberth.device.hami;

import io.gpuberth.kube.PodFacts;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Grant;
import io.gpuberth.model.Lifetime;
import io.gpuberth.model.Need;
import io.gpuberth.model.RecordedDevices;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Matches each list in a bound pod's annotations to its container, which they do not name. */
final class DeviceAnnotationReader {
    private final Declaration declared;
    private final PodFacts pod;
    private final String firstResource;
    private final Map<String, String> resourceByContainer = new HashMap<>();

    DeviceAnnotationReader(Declaration declared, PodFacts pod, List<Need> needs) {
        this.declared = declared;
        this.pod = pod;
        this.firstResource = needs.get(0).resource();
        needs.forEach(
                need -> need.asks().forEach(ask -> resourceByContainer.putIfAbsent(ask.container(), need.resource())));
    }

    /** The plugin erases from one of the two keys, which therefore counts only if it says something more. */
    List<RecordedDevices> sources() {
        boolean swapped = declared.has(Declaration.Quirk.ERASES_ALLOCATED);
        String keptKey = swapped ? declared.toAllocate() : declared.allocated();
        String erasedKey = swapped ? declared.allocated() : declared.toAllocate();
        DeviceAnnotation kept = DeviceAnnotation.read(pod.annotation(keptKey));
        List<RecordedDevices> sources = new ArrayList<>();
        if (!kept.nonEmpty().isEmpty() || !kept.defect().isEmpty()) {
            sources.add(source(keptKey, kept));
        }
        if (!pod.annotation(erasedKey).equals(pod.annotation(keptKey))) {
            DeviceAnnotation erased = DeviceAnnotation.read(pod.annotation(erasedKey));
            if (!kept.nonEmpty().containsAll(erased.nonEmpty())) {
                sources.add(source(erasedKey, erased));
            }
        }
        return sources;
    }

    private RecordedDevices source(String key, DeviceAnnotation annotation) {
        List<PodSpec.Container> all = pod.spec().containers();
        List<PodSpec.Container> apps =
                all.stream().filter(each -> each.lifetime() == Lifetime.APP).toList();
        List<PodSpec.Container> asking = all.stream()
                .filter(each -> resourceByContainer.containsKey(each.name()))
                .toList();
        List<List<DeviceAnnotation.ContainerDevice>> nonEmpty = annotation.nonEmpty();
        List<Grant> entries;
        if (nonEmpty.size() == asking.size()) {
            entries = entries(nonEmpty, asking);
        } else if (asking.size() == 1) {
            entries = entries(nonEmpty, Collections.nCopies(nonEmpty.size(), asking.get(0)));
        } else if (annotation.byContainer().size() == all.size()
                || annotation.byContainer().size() == apps.size()) {
            // Up to HAMi 2.8 only app containers had a list.
            entries = entries(annotation.byContainer(), annotation.byContainer().size() == all.size() ? all : apps);
        } else {
            entries = entries(nonEmpty, nonEmpty.size() > asking.size() ? asking : List.of());
        }
        return RecordedDevices.inAnnotation(key, entries, annotation.defect());
    }

    private List<Grant> entries(List<List<DeviceAnnotation.ContainerDevice>> lists, List<PodSpec.Container> owners) {
        List<Grant> entries = new ArrayList<>();
        for (int i = 0; i < lists.size(); i++) {
            String owner = i < owners.size() ? owners.get(i).name() : "";
            for (DeviceAnnotation.ContainerDevice entry : lists.get(i)) {
                // To the plugin, 0 MiB means no limit.
                long memory = entry.memory() == 0 && declared.shares().any() ? RecordedDevices.ALL : entry.memory();
                entries.add(new Grant(
                        resourceByContainer.getOrDefault(owner, firstResource),
                        owner,
                        Lifetime.APP,
                        entry.id(),
                        memory,
                        entry.cores()));
            }
        }
        return entries;
    }
}
