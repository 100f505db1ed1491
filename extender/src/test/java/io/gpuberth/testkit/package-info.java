/**
 * What tests in several packages share.
 *
 * <ul>
 *   <li>Pods and nodes: {@link PodFixture} and {@link NodeFixture} write them, and {@link Manifests} reads them.
 *   <li>No API server: {@link StillCluster} holds objects in memory, and {@link StubApi} answers as a test says.
 *   <li>A real API server and scheduler: {@link ControlPlane}, with the built jar as a {@link BerthProcess}. An {@link
 *       ApiProxy} between the two causes faults.
 *   <li>No real nodes: {@link Kubelets} stands in for them, and calls the plugin models through {@link KubeletAdmission}.
 *   <li>A real kubelet: {@link RealNode}, which a {@link DevicePlugin} serves with the same models.
 * </ul>
 */
@NullMarked
package io.gpuberth.testkit;

import org.jspecify.annotations.NullMarked;
