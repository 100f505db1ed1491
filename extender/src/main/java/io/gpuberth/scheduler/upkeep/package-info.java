/** Background work, which every replica does and none depends on for safety. All of it runs on the loop. */
@NullMarked
package io.gpuberth.scheduler.upkeep;

import org.jspecify.annotations.NullMarked;
