package io.gpuberth.testkit;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollIoHandler;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

/** The kubelet's device-plugin API, v1beta1, for one resource. Its few messages are built by field number. */
final class PluginServer implements AutoCloseable {
    private static final String SERVICE = "v1beta1.DevicePlugin";
    private static final UnknownFieldSet EMPTY = UnknownFieldSet.getDefaultInstance();

    private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
    private final CompletableFuture<StreamObserver<UnknownFieldSet>> watcher = new CompletableFuture<>();
    private final Allocator allocator;
    private final Server server;

    interface Allocator {
        /** The environment of a container that asks for this many units. */
        Map<String, String> allocate(int count) throws PluginModel.NoDevice;
    }

    /** Listens in the kubelet's folder of sockets, and registers. */
    PluginServer(Path sockets, String resource, Allocator allocator) throws IOException {
        this.allocator = allocator;
        Path socket = sockets.resolve("plugin-" + System.nanoTime() + ".sock");
        server = NettyServerBuilder.forAddress(new DomainSocketAddress(socket.toString()))
                .channelType(EpollServerDomainSocketChannel.class)
                .bossEventLoopGroup(loop)
                .workerEventLoopGroup(loop)
                .addService(service())
                .build()
                .start();
        Files.setOwner(socket, Files.getOwner(sockets));
        register(socket, resource);
    }

    /** Tells the kubelet of this many healthy units. */
    void advertise(long units) {
        watcher.orTimeout(1, TimeUnit.MINUTES)
                .join()
                .onNext(repeated(LongStream.range(0, units)
                        .mapToObj(unit -> texts("unit-" + unit, "Healthy"))
                        .toList()));
    }

    boolean isClosed() {
        return server.isShutdown();
    }

    /** Drops every connection at once, as the end of a process does. */
    @Override
    public void close() {
        server.shutdownNow();
        var unused = loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    private ServerServiceDefinition service() {
        return ServerServiceDefinition.builder(SERVICE)
                .addMethod(
                        method(SERVICE + "/GetDevicePluginOptions", MethodType.UNARY),
                        ServerCalls.asyncUnaryCall((request, reply) -> {
                            reply.onNext(EMPTY);
                            reply.onCompleted();
                        }))
                .addMethod(
                        method(SERVICE + "/ListAndWatch", MethodType.SERVER_STREAMING),
                        ServerCalls.asyncServerStreamingCall((request, reply) -> watcher.complete(reply)))
                .addMethod(method(SERVICE + "/Allocate", MethodType.UNARY), ServerCalls.asyncUnaryCall(this::allocate))
                .build();
    }

    /** The request lists containers, each with the ids of its units. The reply lists them, each with its variables. */
    private void allocate(UnknownFieldSet request, StreamObserver<UnknownFieldSet> reply) {
        try {
            var containers = new ArrayList<UnknownFieldSet>();
            for (ByteString container : items(request)) {
                int count = items(UnknownFieldSet.parseFrom(container)).size();
                containers.add(repeated(allocator.allocate(count).entrySet().stream()
                        .map(variable -> texts(variable.getKey(), variable.getValue()))
                        .toList()));
            }
            reply.onNext(repeated(containers));
            reply.onCompleted();
        } catch (PluginModel.NoDevice | IOException e) {
            reply.onError(Status.UNKNOWN.withDescription(e.getMessage()).asException());
        }
    }

    private static void register(Path socket, String resource) {
        ManagedChannel kubelet = Grpc.newChannelBuilder(
                        "unix://" + socket.resolveSibling("kubelet.sock"), InsecureChannelCredentials.create())
                .overrideAuthority("localhost")
                .build();
        try {
            ClientCalls.blockingUnaryCall(
                    kubelet,
                    method("v1beta1.Registration/Register", MethodType.UNARY),
                    CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES),
                    texts("v1beta1", socket.getFileName().toString(), resource));
        } finally {
            kubelet.shutdownNow();
        }
    }

    /** A message with these texts in the fields 1, 2 and so on. */
    private static UnknownFieldSet texts(String... values) {
        var message = UnknownFieldSet.newBuilder();
        for (int i = 0; i < values.length; i++) {
            message.mergeLengthDelimitedField(i + 1, ByteString.copyFromUtf8(values[i]));
        }
        return message.build();
    }

    /** A message whose field 1 is a list of these. */
    private static UnknownFieldSet repeated(List<UnknownFieldSet> items) {
        var message = UnknownFieldSet.newBuilder();
        items.forEach(item -> message.mergeLengthDelimitedField(1, item.toByteString()));
        return message.build();
    }

    private static List<ByteString> items(UnknownFieldSet message) {
        return message.getField(1).getLengthDelimitedList();
    }

    private static MethodDescriptor<UnknownFieldSet, UnknownFieldSet> method(String name, MethodType type) {
        var wire = new MethodDescriptor.Marshaller<UnknownFieldSet>() {
            @Override
            public InputStream stream(UnknownFieldSet message) {
                return message.toByteString().newInput();
            }

            @Override
            public UnknownFieldSet parse(InputStream bytes) {
                try {
                    return UnknownFieldSet.parseFrom(bytes);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
        return MethodDescriptor.newBuilder(wire, wire)
                .setFullMethodName(name)
                .setType(type)
                .build();
    }
}
