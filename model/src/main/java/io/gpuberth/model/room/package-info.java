/** Plans of which running pods move where. Every move is checked with the one fit algorithm. */
@NullMarked
package io.gpuberth.model.room;

import org.jspecify.annotations.NullMarked;
