/** AMD's device plugin, labeller and Device Config Manager (DCM). */
@NullMarked
package io.gpuberth.device.amd;

import org.jspecify.annotations.NullMarked;
