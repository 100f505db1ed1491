package io.gpuberth.server;

import java.util.Objects;
import picocli.CommandLine;

/** The release, from the jar's manifest. */
public final class Version implements CommandLine.IVersionProvider {
    public static String number() {
        return Objects.requireNonNullElse(Version.class.getPackage().getImplementationVersion(), "unpackaged");
    }

    @Override
    public String[] getVersion() {
        return new String[] {"berth " + number()};
    }
}
