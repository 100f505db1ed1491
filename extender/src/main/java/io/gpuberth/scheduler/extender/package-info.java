/** The scheduler's four verbs, and the types that it sends and expects, under the names that they have in Go. */
@NullMarked
package io.gpuberth.scheduler.extender;

import org.jspecify.annotations.NullMarked;
