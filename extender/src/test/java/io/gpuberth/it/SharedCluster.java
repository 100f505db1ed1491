package io.gpuberth.it;

import io.gpuberth.testkit.BerthProcess;
import io.gpuberth.testkit.ChildProcess;
import io.gpuberth.testkit.ControlPlane;
import io.gpuberth.testkit.Kubelets;

/** A control plane with one replica and the kubelets, started once for many tests. The rest starts on first use. */
final class SharedCluster implements AutoCloseable {
    final ControlPlane plane = ControlPlane.start();
    final BerthProcess berth = BerthProcess.launch(plane.kubeconfig());
    final Kubelets kubelets = new Kubelets(plane);
    private ChildProcess scheduler;
    private ChildProcess controllers;

    void needScheduler() {
        if (scheduler == null) {
            scheduler = plane.startScheduler(BerthProcess.schedulerConfig(berth.url()));
        }
        scheduler.requireAlive();
    }

    void needControllers() {
        if (controllers == null) {
            controllers = plane.startControllerManager("job", "disruption", "deployment", "replicaset");
        }
        controllers.requireAlive();
    }

    @Override
    public void close() {
        kubelets.close();
        berth.close();
        plane.close();
    }
}
