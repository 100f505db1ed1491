/** HAMi's plugin protocol, spoken for any vendor that a {@link io.gpuberth.device.hami.Declaration} describes. */
@NullMarked
package io.gpuberth.device.hami;

import org.jspecify.annotations.NullMarked;
