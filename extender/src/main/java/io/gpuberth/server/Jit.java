package io.gpuberth.server;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps HotSpot's optimizing compiler (C2) to the code that runs once for each node or byte.
 *
 * <p>The rest runs a few times for each pod, and gains little. Compiling it takes more CPU than the first thousands of
 * binds do, just when they need it. The quick compiler (C1) still compiles everything.
 */
public final class Jit {
    private static final Logger LOG = LoggerFactory.getLogger(Jit.class);

    /** In the format of JEP 165. The first match counts. */
    static final String DIRECTIVES = """
            [
              {
                "match": [
                  "io/gpuberth/model/*.*",
                  "io/gpuberth/scheduler/evaluate/*.*",
                  "io/gpuberth/scheduler/extender/FilterVerb.filterNames",
                  "tools/jackson/core/*.*",
                  "tools/jackson/databind/deser/jdk/StringCollectionDeserializer.*",
                  "java/util/concurrent/ConcurrentHashMap.get",
                  "java/lang/StringLatin1.hashCode",
                  "com/sun/crypto/provider/GHASH.*",
                  "com/sun/crypto/provider/CounterMode.*",
                  "com/sun/crypto/provider/AESCrypt.encryptBlock"
                ],
                "c2": {"Exclude": false}
              },
              {"match": "*.*", "c2": {"Exclude": true}}
            ]
            """;

    private Jit() {}

    /** Berth works without it, so a JVM that cannot be told is no failure. */
    public static void focus() {
        try {
            // The JVM takes directives only from a file.
            Path file = Files.createTempFile("berth-jit", ".json");
            try {
                Files.writeString(file, DIRECTIVES);
                LOG.debug("{}", command("compilerDirectivesAdd", '"' + file.toString() + '"'));
            } finally {
                Files.delete(file);
            }
        } catch (IOException | JMException | RuntimeException e) {
            LOG.info("focus-jit has no effect here: {}", e.toString());
        }
    }

    static String command(String name, String... arguments) throws JMException {
        return String.valueOf(ManagementFactory.getPlatformMBeanServer()
                        .invoke(
                                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                name,
                                new Object[] {arguments},
                                new String[] {String[].class.getName()}))
                .strip();
    }
}
