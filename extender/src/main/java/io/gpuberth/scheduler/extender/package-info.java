/** The scheduler's four verbs, from request bytes to reply bytes. */
@NullMarked
package io.gpuberth.scheduler.extender;

import org.jspecify.annotations.NullMarked;
