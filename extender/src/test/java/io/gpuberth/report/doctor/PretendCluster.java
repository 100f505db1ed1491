package io.gpuberth.report.doctor;

import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.ClusterReader;
import io.gpuberth.kube.ClusterReader.Right;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.kube.file.MemoryCluster;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Installation;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Objects in memory that pass for a live cluster, in which Berth has only the rights that pass the test. */
public record PretendCluster(MemoryCluster objects, Predicate<ClusterReader.Right> granted, Set<String> forbiddenKinds)
        implements ClusterReader {
    /** The documents are YAML or JSON. */
    public static PretendCluster of(Predicate<Right> granted, Object... documents) {
        return new PretendCluster(
                MemoryCluster.of(Stream.of(documents)
                        .flatMap(each -> YamlFile.parse(each.toString()).stream())
                        .toList()),
                granted,
                Set.of());
    }

    public List<Finding> examine(String check) {
        Installation installation = Installation.find(this);
        Settings settings = Settings.load(Map.of(), Map.of(), installation.settings());
        ClusterSession session = new ClusterSession(
                this,
                installation,
                settings,
                Wiring.vendors(settings),
                Wiring.replicaOptions(settings).policies(),
                warning -> {});
        return Doctor.examine(session, new DoctorOptions("", null, null)).stream()
                .filter(finding -> finding.check().equals(check))
                .toList();
    }

    @Override
    public long list(WatchSource source, Consumer<JsonNode> action) {
        mayRead(source.kind());
        return objects.list(source, action);
    }

    @Override
    public Optional<JsonNode> find(ObjectRef object) {
        mayRead(object.kind());
        return objects.find(object);
    }

    @Override
    public boolean allows(@Nullable ObjectRef serviceAccount, Right right) {
        return granted.test(right);
    }

    @Override
    public boolean isLive() {
        return true;
    }

    @Override
    public void close() {
        objects.close();
    }

    private void mayRead(String kind) {
        if (forbiddenKinds.contains(kind)) {
            throw new ApiException(403, "forbidden");
        }
    }
}
