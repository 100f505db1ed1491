/** The bind protocol, which needs no leader and no object of its own. docs/guarantees.md gives its steps. */
@NullMarked
package io.gpuberth.scheduler.bind;

import org.jspecify.annotations.NullMarked;
