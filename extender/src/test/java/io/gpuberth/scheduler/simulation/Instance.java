package io.gpuberth.scheduler.simulation;

import io.gpuberth.input.Json;
import io.gpuberth.kube.WatchSource;
import io.gpuberth.scheduler.bind.BindRequest;
import io.gpuberth.scheduler.bind.BindResult;
import io.gpuberth.scheduler.cache.ClusterCache;
import io.gpuberth.scheduler.cache.Telemetry;
import io.gpuberth.scheduler.extender.VerbResponse;
import io.gpuberth.server.Replica;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One life of one replica: the real code, on a virtual loop and a faulty connection. */
final class Instance implements Telemetry {
    final String name;
    final VirtualLoop loop;
    final Connection connection;
    final Replica replica;
    final List<Repair> repairs = new ArrayList<>();
    int audits;
    int auditDifferences;

    Instance(World world, String name) {
        this.name = name;
        this.loop = new VirtualLoop(world.time);
        this.connection = new Connection(world, loop, name, () -> world.crash(this));
        this.replica = Replica.start(connection, loop, World.VENDORS, world.options, this, world.dice.split());
    }

    /** The reply of the filter verb. */
    JsonNode filter(JsonNode pod, List<String> nodes) {
        JsonNode reply = read(replica.verbs().filter(request(pod, nodes)));
        // Another pod's filter would wait for this pod's bind, in real time. Its own call ends that at once.
        replica.binder().expectedBinds().awaitOthers(Store.uid(pod));
        return reply;
    }

    /** The node that prioritize ranks first. */
    String favourite(JsonNode pod, List<String> nodes) {
        return read(replica.verbs().prioritize(request(pod, nodes)))
                .at("/0/Host")
                .asString();
    }

    private static byte[] request(JsonNode pod, List<String> nodes) {
        ObjectNode request = Json.object().set("Pod", pod);
        nodes.forEach(request.putArray("NodeNames")::add);
        return Json.MAPPER.writeValueAsBytes(request);
    }

    /** Completes with why the bind failed, or with empty text. */
    CompletableFuture<String> bind(JsonNode pod, String node) {
        return replica.binder()
                .bind(new BindRequest(Store.ref(pod), Store.uid(pod), node))
                .thenApply(BindResult::message);
    }

    ClusterCache cache() {
        return replica.cache();
    }

    @Override
    public void repaired(Repair repair) {
        repairs.add(repair);
    }

    @Override
    public void audited(WatchSource source, int differences) {
        audits++;
        auditDifferences += differences;
    }

    static JsonNode read(VerbResponse reply) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try {
            reply.writeTo(body);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Json.MAPPER.readTree(body.toByteArray());
    }
}
