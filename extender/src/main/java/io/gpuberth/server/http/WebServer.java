package io.gpuberth.server.http;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.settings.Address;
import io.javalin.Javalin;
import io.javalin.compression.CompressionStrategy;
import io.javalin.config.RoutesConfig;
import io.javalin.util.JavalinException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.GracefulHandler;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One listening port. */
public final class WebServer implements AutoCloseable {
    static final String INTERNAL_FAULT = "internal fault; see Berth's log";

    private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
    /** Longer than the scheduler keeps an idle connection, so that it never writes to one that is being closed. */
    private static final Duration IDLE_TIMEOUT = Duration.ofMinutes(2);

    private static final int ACCEPT_QUEUE = 4_096;
    private static final int MAX_THREADS = 64;

    private final Javalin app;
    private final GracefulHandler requests;
    private final Address address;
    private final @Nullable Tls tls;

    private WebServer(Javalin app, GracefulHandler requests, Address address, @Nullable Tls tls) {
        this.app = app;
        this.requests = requests;
        this.address = address;
        this.tls = tls;
    }

    public static WebServer start(Address address, @Nullable Tls tls, Consumer<RoutesConfig> routes) {
        GracefulHandler requests = new GracefulHandler(new RequestBodies(new LargeBodyQueue()));
        Javalin app = Javalin.create(config -> {
            config.startup.showJavalinBanner = false;
            config.startup.showOldJavalinVersionWarning = false;
            config.startup.startupWatcherEnabled = false;
            config.http.compressionStrategy = CompressionStrategy.NONE;
            config.http.prefer405over404 = true;
            config.jetty.threadPool = new QueuedThreadPool(MAX_THREADS, 4);
            config.jetty.modifyServer(server -> server.setHandler(requests));
            config.jetty.addConnector((server, http) -> connector(server, http, address, tls));
            config.routes.exception(Exception.class, (fault, context) -> {
                LOG.error("Internal fault in {}", context.path(), fault);
                context.status(500)
                        .json(Json.object().put("Error", INTERNAL_FAULT).toString());
            });
            config.routes.exception(IOException.class, (callerGone, context) -> context.status(400));
            routes.accept(config.routes);
        });
        try {
            return new WebServer(app.start(), requests, address, tls);
        } catch (JavalinException e) {
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            throw new BadInput("cannot listen on " + address + ": " + cause.getMessage());
        }
    }

    public String url() {
        return (tls == null ? "http://" : "https://") + new Address(address.host(), app.port());
    }

    @Override
    public void close() {
        // The replies to the last binds may not be out yet.
        requests.shutdown().completeOnTimeout(null, 1, TimeUnit.SECONDS).join();
        app.stop();
        if (tls != null) {
            tls.close();
        }
    }

    private static ServerConnector connector(
            Server server, HttpConfiguration http, Address address, @Nullable Tls tls) {
        ServerConnector connector;
        if (tls == null) {
            connector = new ServerConnector(server, new HttpConnectionFactory(http));
        } else {
            // The caller checks the certificate against the name that it dialled.
            http.addCustomizer(new SecureRequestCustomizer(false));
            http.addCustomizer((request, headers) -> {
                EndPoint end = request.getConnectionMetaData().getConnection().getEndPoint();
                if (!tls.stillTrusts(end.getSslSessionData().sslSession())) {
                    // Closed, so that the caller dials again with its renewed certificate.
                    end.close();
                    throw new HttpException.RuntimeException(403);
                }
                return request;
            });
            connector = new ServerConnector(server, tls.factory(), new HttpConnectionFactory(http));
        }
        connector.setHost(address.host());
        connector.setPort(address.port());
        connector.setIdleTimeout(IDLE_TIMEOUT.toMillis());
        connector.setAcceptQueueSize(ACCEPT_QUEUE);
        connector.addBean(new StalledCallers(connector));
        return connector;
    }
}
