/** The admission webhook: routes pods to Berth's scheduler, completes them, and rejects what can never run. */
@NullMarked
package io.gpuberth.admission;

import org.jspecify.annotations.NullMarked;
