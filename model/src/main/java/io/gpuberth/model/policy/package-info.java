/** Which of the nodes and devices that fit a pod is best. */
@NullMarked
package io.gpuberth.model.policy;

import org.jspecify.annotations.NullMarked;
