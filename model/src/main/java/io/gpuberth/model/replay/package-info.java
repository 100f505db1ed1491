/** Offers a list of pods to a list of nodes under one policy, to see how much of the devices gets allocated. */
@NullMarked
package io.gpuberth.model.replay;

import org.jspecify.annotations.NullMarked;
