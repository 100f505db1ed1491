/** AMD Instinct partitions: what a profile implies, whether a node agrees, and how and when to change it. */
@NullMarked
package io.gpuberth.model.amd;

import org.jspecify.annotations.NullMarked;
