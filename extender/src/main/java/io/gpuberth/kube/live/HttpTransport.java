package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;
import org.apache.hc.client5.http.auth.UsernamePasswordCredentials;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.auth.BasicScheme;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.client5.http.ssl.DefaultClientTlsStrategy;
import org.apache.hc.client5.http.ssl.HostnameVerificationPolicy;
import org.apache.hc.client5.http.ssl.NoopHostnameVerifier;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.config.CharCodingConfig;
import org.apache.hc.core5.http.io.HttpClientResponseHandler;
import org.apache.hc.core5.http.io.SocketConfig;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;
import org.apache.hc.core5.net.URIBuilder;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/**
 * Apache HttpClient, set up for one API server; docs/performance.md compares it with fabric8's transports. It speaks
 * HTTP/1.1, since on HTTP/2 every watch and bind would share one connection, and hang together when that dies silently.
 */
final class HttpTransport implements AutoCloseable {
    /** Checking that a connection is still open takes a millisecond, which a burst should not pay. */
    static final Duration CHECK_AFTER_IDLE = Duration.ofSeconds(1);
    /** The API server closes a connection that has been idle for 90 s. */
    private static final TimeValue KEEP_IDLE = TimeValue.ofSeconds(60);

    private static final Timeout CONNECT_TIMEOUT = Timeout.ofSeconds(10);

    private final Credentials credentials;
    private final HttpHost server;
    private final @Nullable HttpHost httpProxy;
    private final @Nullable String proxyUserInfo;
    private final PoolingHttpClientConnectionManager pool;
    private final CloseableHttpClient client;

    HttpTransport(Credentials credentials) {
        this.credentials = credentials;
        this.server = host(credentials.latest().server);
        URI proxy = credentials.latest().proxy;
        HttpHost proxyHost = proxy == null ? null : host(proxy);
        this.httpProxy = proxyHost != null && proxyHost.getSchemeName().startsWith("http") ? proxyHost : null;
        this.proxyUserInfo = proxy == null ? null : new URIBuilder(proxy).getUserInfo();
        SocketConfig.Builder sockets = SocketConfig.custom().setSoTimeout(CONNECT_TIMEOUT);
        var connections = PoolingHttpClientConnectionManagerBuilder.create();
        if (proxyHost != null && httpProxy == null) {
            sockets.setSocksProxyAddress(new InetSocketAddress(proxyHost.getHostName(), proxyHost.getPort()));
            connections.setDnsResolver(new ResolvedByProxy());
        }
        this.pool = connections
                // KubeApi limits the requests in flight, and a watch must never wait for a connection.
                .setMaxConnTotal(Integer.MAX_VALUE)
                .setMaxConnPerRoute(Integer.MAX_VALUE)
                .setTlsSocketStrategy(this::startTls)
                .setDefaultSocketConfig(sockets.build())
                .setDefaultConnectionConfig(ConnectionConfig.custom()
                        .setConnectTimeout(CONNECT_TIMEOUT)
                        .setValidateAfterInactivity(TimeValue.of(CHECK_AFTER_IDLE))
                        .build())
                // The name of an impersonated user need not be ASCII.
                .setConnectionFactory(ManagedHttpClientConnectionFactory.builder()
                        .charCodingConfig(
                                CharCodingConfig.custom().setCharset(UTF_8).build())
                        .build())
                .build();
        this.client = HttpClients.custom()
                .setConnectionManager(pool)
                .setProxy(httpProxy)
                .setUserAgent("berth")
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableContentCompression()
                .disableCookieManagement()
                .disableAuthCaching()
                .disableConnectionState()
                .build();
    }

    /** Sends the request once. The timeout is the longest that the server may send nothing. */
    <T> T execute(HttpUriRequestBase request, Duration timeout, HttpClientResponseHandler<T> handler)
            throws IOException {
        HttpClientContext context = HttpClientContext.create();
        context.setRequestConfig(RequestConfig.custom()
                .setResponseTimeout(Timeout.of(timeout))
                .setConnectionKeepAlive(KEEP_IDLE)
                .setAuthenticationEnabled(false)
                .setProtocolUpgradeEnabled(false)
                .build());
        if (httpProxy != null && proxyUserInfo != null) {
            String[] parts = proxyUserInfo.split(":", 2);
            BasicScheme basic = new BasicScheme();
            basic.initPreemptive(
                    new UsernamePasswordCredentials(parts[0], (parts.length == 2 ? parts[1] : "").toCharArray()));
            context.resetAuthExchange(httpProxy, basic);
        }
        try {
            return client.execute(server, request, context, response -> {
                try {
                    return handler.handleResponse(response);
                } catch (IOException | RuntimeException | Error e) {
                    // Closing the reply would first read the rest of it, which a watch never ends.
                    request.cancel();
                    throw e;
                }
            });
        } finally {
            // What broke this connection has likely broken the idle ones, and each keeps the certificate it began with.
            HttpResponse reply = context.getResponse();
            if (reply == null ? !request.isCancelled() : reply.getCode() == 401 || reply.getCode() == 408) {
                pool.closeIdle(TimeValue.ZERO_MILLISECONDS);
            }
        }
    }

    @Override
    public void close() {
        pool.close(CloseMode.IMMEDIATE);
    }

    /** For the API server, and for an https proxy. The JDK checks the name, unless the kubeconfig turns checks off. */
    private SSLSocket startTls(Socket socket, String host, int port, Object attachment, HttpContext context)
            throws IOException {
        Login login = credentials.latest();
        String stated = login.config.getTlsServerName();
        boolean isProxy = httpProxy != null && host.equals(httpProxy.getHostName()) && port == httpProxy.getPort();
        return new DefaultClientTlsStrategy(
                        login.tls(), HostnameVerificationPolicy.BUILTIN, NoopHostnameVerifier.INSTANCE)
                .upgrade(
                        socket,
                        isProxy || stated == null || stated.isEmpty() ? host : stated,
                        port,
                        attachment,
                        context);
    }

    private static HttpHost host(URI url) {
        return new HttpHost(url.getScheme(), HttpHost.create(url).getHostName(), ProxyRules.port(url));
    }

    /** Behind a SOCKS proxy, the API server's name may be known only there. */
    private static final class ResolvedByProxy extends SystemDefaultDnsResolver {
        @Override
        public List<InetSocketAddress> resolve(String host, int port) {
            return List.of(InetSocketAddress.createUnresolved(host, port));
        }
    }
}
