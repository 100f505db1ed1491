/** Alibaba's gpushare device plugin: memory shares of a card, without isolation. */
@NullMarked
package io.gpuberth.device.gpushare;

import org.jspecify.annotations.NullMarked;
