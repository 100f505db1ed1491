package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.device.amd.Profiles;
import io.gpuberth.input.Text;
import io.gpuberth.kube.NodeFacts;
import io.gpuberth.model.amd.AmdNode;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.ProfileChoice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The profiles that a node may take on demand, and what is wrong with the rest of its list. */
public record AllowedProfiles(List<Profile> profiles, List<String> faults) {
    public static boolean isOptedIn(NodeFacts node) {
        return node.label(AmdKeys.ON_DEMAND).equalsIgnoreCase("true");
    }

    public static AllowedProfiles of(NodeFacts facts, AmdNode node, Optional<Profiles> offered) {
        Set<String> names = Text.list(facts.annotation(AmdKeys.ALLOWED_PROFILES));
        List<Profile> profiles = new ArrayList<>();
        List<String> faults = new ArrayList<>();
        if (names.isEmpty()) {
            faults.add("it is labelled " + AmdKeys.ON_DEMAND + ", but has no annotation " + AmdKeys.ALLOWED_PROFILES);
        }
        for (String name : names) {
            Profile profile = offered.map(all -> all.byName().get(name)).orElse(null);
            List<String> its = profile == null
                    ? List.of("it is not in the ConfigMap")
                    : node.model() == null
                            ? List.of("the node's model is unknown")
                            : ProfileChoice.faults(profile, node);
            if (profile != null && its.isEmpty()) {
                profiles.add(profile);
            } else {
                faults.add("the allowed profile " + Text.quote(name) + " is not used: " + its.get(0));
            }
        }
        return new AllowedProfiles(List.copyOf(profiles), List.copyOf(faults));
    }
}
