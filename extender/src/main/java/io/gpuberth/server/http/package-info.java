/** HTTP: the listeners, their TLS, and the routes of the verbs and probes. */
@NullMarked
package io.gpuberth.server.http;

import org.jspecify.annotations.NullMarked;
