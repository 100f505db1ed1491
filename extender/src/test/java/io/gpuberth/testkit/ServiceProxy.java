package io.gpuberth.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** What kube-proxy does for one port of a Service, whose cluster IP is a loopback address here. */
final class ServiceProxy implements AutoCloseable {
    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    ServiceProxy(String clusterIp, int port, int targetPort, Supplier<Optional<String>> endpoint) {
        try {
            listener = new ServerSocket(port, 50, InetAddress.getByName(clusterIp));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(() -> {
            while (!listener.isClosed()) {
                try {
                    Socket caller = listener.accept();
                    threads.execute(() -> connect(caller, endpoint.get(), targetPort));
                } catch (IOException closed) {
                    return;
                }
            }
        });
    }

    @Override
    public void close() {
        try {
            listener.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.shutdownNow();
    }

    private void connect(Socket caller, Optional<String> endpoint, int port) {
        try (caller) {
            if (endpoint.isPresent()) {
                Socket pod = new Socket(endpoint.get(), port);
                threads.execute(() -> copy(caller, pod));
                copy(pod, caller);
            }
        } catch (IOException refused) {
            // The caller sees its connection closed, as it would.
        }
    }

    private static void copy(Socket from, Socket to) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            from.getInputStream().transferTo(to.getOutputStream());
        } catch (IOException ended) {
            // Either side may hang up.
        }
    }
}
