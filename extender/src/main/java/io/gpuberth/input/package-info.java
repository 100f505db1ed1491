/** Reading what people and plugins write: JSON, YAML, quantities and lists, within stated limits. */
@NullMarked
package io.gpuberth.input;

import org.jspecify.annotations.NullMarked;
