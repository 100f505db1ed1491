/** What still fits, how near a pod came, and what would make it fit. Every answer is checked with the one fit algorithm. */
@NullMarked
package io.gpuberth.model.explain;

import org.jspecify.annotations.NullMarked;
