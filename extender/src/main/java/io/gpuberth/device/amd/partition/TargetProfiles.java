package io.gpuberth.device.amd.partition;

import io.gpuberth.device.amd.Profiles;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.model.amd.Procedure;
import io.gpuberth.model.amd.Profile;
import io.gpuberth.model.amd.ProfileChoice;
import io.gpuberth.model.amd.Run;
import java.util.Set;

/** Turns the profile that a command names, or implies, into a node's goal. */
public final class TargetProfiles {
    private TargetProfiles() {}

    public static Procedure.Goal named(AmdNodeClient nodeClient, LiveAmdNode node, String name) {
        Profiles profiles = offered(nodeClient, node);
        Profile profile = profiles.byName().get(name);
        if (profile == null) {
            Set<String> names = profiles.byName().keySet();
            throw new BadInput("node " + node.name() + ": ConfigMap "
                    + profiles.configMap().key() + " has no profile "
                    + Text.quote(name) + "."
                    + Text.line(
                            Text.didYouMean(name, names).map(hint -> " " + hint).orElse("") + " The profiles are: "
                                    + String.join(", ", names),
                            1_000));
        }
        return new Procedure.Goal(Run.Origin.COMMAND, profile, false, false, "");
    }

    public static Procedure.Goal whole(AmdNodeClient nodeClient, LiveAmdNode live, boolean dropLabel) {
        Profiles profiles = offered(nodeClient, live);
        return ProfileChoice.whole(profiles.byName().values(), live.amd())
                .map(profile -> new Procedure.Goal(Run.Origin.COMMAND, profile, true, dropLabel, ""))
                .orElseThrow(() -> new BadInput("node " + live.name() + ": ConfigMap "
                        + profiles.configMap().key()
                        + " has no profile that puts every GPU in SPX. Add one, but note that any change to"
                        + " config.json makes DCM run again on every labelled node"));
    }

    private static Profiles offered(AmdNodeClient nodeClient, LiveAmdNode node) {
        Profiles profiles = nodeClient
                .profiles(node)
                .orElseThrow(() ->
                        new BadInput("node " + node.name() + " has no profiles: " + nodeClient.whyNoProfiles(node)));
        if (!profiles.fault().isEmpty()) {
            throw new BadInput(profiles.fault());
        }
        return profiles;
    }
}
