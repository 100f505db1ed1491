package io.gpuberth.testkit;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import tools.jackson.databind.json.JsonMapper;

/** An image of one layer, made of this machine's files, in the format of {@code docker save}. */
final class ImageArchive {
    static final String ARCHITECTURE = System.getProperty("os.arch").replace("aarch64", "arm64");

    private static final Pattern LIBRARY = Pattern.compile("(/\\S+) \\(0x");

    private final Map<String, Path> files = new TreeMap<>();

    ImageArchive add(String path, Path file) {
        files.put(path.substring(1), file);
        return this;
    }

    /** Links are followed, and dangling ones left out. */
    ImageArchive addFolder(String path, Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            all.filter(Files::isRegularFile).forEach(file -> add(path + "/" + folder.relativize(file), file));
        }
        return this;
    }

    /** The loader and the shared libraries that these programs need, at their usual paths. */
    ImageArchive addLibrariesOf(Path... programs) {
        for (Path program : programs) {
            LIBRARY.matcher(ChildProcess.run(List.of("ldd", program.toString()), ""))
                    .results()
                    .forEach(found -> add(Path.of(found.group(1)).normalize().toString(), Path.of(found.group(1))));
        }
        return this;
    }

    void write(Path archive, String name, Map<String, ?> config) throws IOException {
        Path parts = Files.createTempDirectory(archive.getParent(), "parts");
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            tar(files, new DigestOutputStream(Files.newOutputStream(parts.resolve("layer.tar")), digest));
            var layers = List.of("sha256:" + HexFormat.of().formatHex(digest.digest()));
            JsonMapper.shared()
                    .writeValue(
                            parts.resolve("config.json"),
                            Map.ofEntries(
                                    Map.entry("os", "linux"),
                                    Map.entry("architecture", ARCHITECTURE),
                                    Map.entry("config", config),
                                    Map.entry("rootfs", Map.of("type", "layers", "diff_ids", layers))));
            JsonMapper.shared()
                    .writeValue(
                            parts.resolve("manifest.json"),
                            List.of(Map.of(
                                    "Config", "config.json",
                                    "RepoTags", List.of(name),
                                    "Layers", List.of("layer.tar"))));
            tar(new ImageArchive().addFolder("", parts).files, Files.newOutputStream(archive));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        } finally {
            Folders.delete(parts);
        }
    }

    private static void tar(Map<String, Path> files, OutputStream target) throws IOException {
        try (var tar = new TarArchiveOutputStream(new BufferedOutputStream(target, 1 << 16))) {
            tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
            for (var file : files.entrySet()) {
                var entry = new TarArchiveEntry(file.getKey());
                entry.setSize(Files.size(file.getValue()));
                entry.setMode(0755);
                tar.putArchiveEntry(entry);
                Files.copy(file.getValue(), tar);
                tar.closeArchiveEntry();
            }
        }
    }
}
