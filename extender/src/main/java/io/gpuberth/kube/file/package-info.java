/** A cluster read from files and kept in memory, behind the same interface as a live one. */
@NullMarked
package io.gpuberth.kube.file;

import org.jspecify.annotations.NullMarked;
