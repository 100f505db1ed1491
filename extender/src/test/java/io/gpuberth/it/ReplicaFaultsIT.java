package io.gpuberth.it;

import static io.gpuberth.testkit.Keys.BIREN;
import static io.gpuberth.testkit.PodFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuberth.testkit.ApiProxy;
import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.Manifests;
import io.gpuberth.testkit.NodeFixture;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A replica is stopped at the worst moment: it has chosen a card and locked the node, and its Binding is on the way. */
class ReplicaFaultsIT {
    @RegisterExtension
    final Lab lab = Lab.withoutScheduler();

    private BerthProcess victim;
    private ApiProxy.Rule binding;
    private CompletableFuture<String> bind;

    @BeforeEach
    void holdABindJustBeforeItsBinding() {
        lab.add(NodeFixture.biren("n", 1));
        ApiProxy proxy = lab.own(new ApiProxy(lab.plane()));
        victim = lab.own(BerthProcess.launch(proxy.kubeconfig())).awaitReady();
        binding = proxy.hold("POST .*/binding");
        bind = victim.bind(lab.submit(pod("first", BIREN, 1)), "n");
        lab.patiently("the Binding is sent").until(() -> binding.matches() > 0);
        assertThat(Manifests.annotation(lab.node("n"), Keys.NODE_LOCK)).endsWith(",first");
    }

    @Test
    void aPausedReplicaIsFencedAndItsLateBindingFails() {
        victim.process().signal("STOP");

        assertThat(lab.berth().bind(lab.submit(pod("second", BIREN, 1)), "n").join())
                .isEmpty();
        assertThat(lab.running("second")).containsOnly("card_0");

        binding.lift();
        victim.process().signal("CONT");
        assertThat(bind.join()).isNotEmpty();
        assertThat(Manifests.nodeName(lab.get("first"))).isEmpty();
        lab.patiently("the intent is gone")
                .until(() -> Manifests.annotation(lab.get("first"), Keys.INTENT).isEmpty());
        assertThat(Manifests.annotation(lab.node("n"), Keys.NODE_LOCK)).isEmpty();
    }

    @Test
    void sigtermLetsTheBindFinish() {
        victim.process().signal("TERM");
        lab.patiently("the replica is no longer ready").until(() -> !victim.isReady());

        binding.lift();

        assertThat(bind.join()).isEmpty();
        assertThat(lab.running("first")).containsOnly("card_0");
        lab.patiently("the replica exits").until(() -> !victim.process().isAlive());
    }
}
