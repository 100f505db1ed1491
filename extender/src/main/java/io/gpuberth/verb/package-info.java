/** The scheduler's four verbs, from request bytes to reply bytes. */
@NullMarked
package io.gpuberth.verb;

import org.jspecify.annotations.NullMarked;
