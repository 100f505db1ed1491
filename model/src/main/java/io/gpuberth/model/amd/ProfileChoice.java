package io.gpuberth.model.amd;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Which of DCM's profiles suit a node. */
public final class ProfileChoice {
    private ProfileChoice() {}

    /** What is wrong with the profile itself, or else why it does not suit this node. */
    public static List<String> faults(Profile profile, AmdNode node) {
        return profile.defects().isEmpty() ? node.misfits(profile) : profile.defects();
    }

    /** Profiles that leave every GPU whole are all alike, so the one in use or under way wins, and then one that every DCM accepts. */
    public static Optional<Profile> whole(Collection<Profile> profiles, AmdNode node) {
        Run run = node.run();
        String preferred = run != null && run.step().isActive() ? run.profile() : node.profileName();
        return profiles.stream()
                .filter(profile -> profile.isWhole() && profile.defects().isEmpty())
                .min(Comparator.<Profile>comparingInt(
                                profile -> node.misfits(profile).size())
                        .thenComparing(profile -> !profile.name().equals(preferred))
                        .thenComparing(Profile::takesRest));
    }
}
