/** One replica put together: wiring, listeners and logs. */
@NullMarked
package io.gpuberth.server;

import org.jspecify.annotations.NullMarked;
