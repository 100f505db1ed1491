/** Each node with its devices and the pods on them. */
@NullMarked
package io.gpuberth.report.inspect;

import org.jspecify.annotations.NullMarked;
