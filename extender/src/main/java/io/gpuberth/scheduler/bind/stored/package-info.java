/** What bind stores on a pod. Every later release must read these formats. */
@NullMarked
package io.gpuberth.scheduler.bind.stored;

import org.jspecify.annotations.NullMarked;
