package io.gpuberth.kube.live;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.StandardHttpClientBuilder;
import io.fabric8.kubernetes.client.http.TlsVersion;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.URI;
import java.util.Arrays;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;

/** Opens sockets to the API server, with the TLS and the proxy that fabric8 reads from a kubeconfig. */
final class Dialer {
    private static final int PATIENCE_MILLIS = 10_000;

    private final StandardHttpClientBuilder<?, ?, ?> settings;
    private final HttpHost server;
    private final boolean tls;
    private final boolean checksName;

    Dialer(Config config, HttpClient.Factory factory) {
        URI url = URI.create(config.getMasterUrl());
        this.settings = (StandardHttpClientBuilder<?, ?, ?>) factory.newBuilder(config);
        this.tls = "https".equalsIgnoreCase(url.getScheme());
        HttpHost stated = HttpHost.create(url);
        this.server = new HttpHost(stated.getHostName(), stated.getPort() > 0 ? stated.getPort() : tls ? 443 : 80);
        this.checksName = !config.isTrustCerts();
    }

    /** The value of the Host header. */
    String authority() {
        return server.toHostString();
    }

    /** Closing it ends whatever any thread is doing on it, from {@link #connect} on. */
    Socket unconnected() {
        return new Socket(
                viaProxy() && settings.getProxyType() != HttpClient.ProxyType.HTTP
                        ? new Proxy(Proxy.Type.SOCKS, settings.getProxyAddress())
                        : Proxy.NO_PROXY);
    }

    /** Returns the socket to speak HTTP on. */
    Socket connect(Socket raw) throws IOException, HttpException {
        raw.setTcpNoDelay(true);
        raw.setSoTimeout(PATIENCE_MILLIS);
        if (!viaProxy()) {
            raw.connect(new InetSocketAddress(server.getHostName(), server.getPort()), PATIENCE_MILLIS);
        } else if (settings.getProxyType() == HttpClient.ProxyType.HTTP) {
            raw.connect(settings.getProxyAddress(), PATIENCE_MILLIS);
            tunnel(raw);
        } else {
            raw.connect(InetSocketAddress.createUnresolved(server.getHostName(), server.getPort()), PATIENCE_MILLIS);
        }
        return tls ? secured(raw) : raw;
    }

    private boolean viaProxy() {
        return settings.getProxyAddress() != null && settings.getProxyType() != HttpClient.ProxyType.DIRECT;
    }

    private void tunnel(Socket raw) throws IOException, HttpException {
        ClassicHttpRequest request = new BasicClassicHttpRequest("CONNECT", null, authority());
        request.addHeader(HttpHeaders.HOST, authority());
        if (settings.getProxyAuthorization() != null) {
            request.addHeader(HttpHeaders.PROXY_AUTHORIZATION, settings.getProxyAuthorization());
        }
        DefaultBHttpClientConnection proxy = new DefaultBHttpClientConnection(Http1Config.DEFAULT);
        proxy.bind(raw);
        proxy.sendRequestHeader(request);
        proxy.flush();
        int status = requireNonNull(proxy.receiveResponseHeader()).getCode();
        if (status / 100 != 2) {
            throw new IOException("the proxy answered " + status);
        }
    }

    private Socket secured(Socket raw) throws IOException {
        String stated = settings.getTlsServerName();
        String name = stated == null || stated.isEmpty() ? server.getHostName() : stated;
        SSLSocket socket =
                (SSLSocket) settings.getSslContext().getSocketFactory().createSocket(raw, name, server.getPort(), true);
        SSLParameters parameters = socket.getSSLParameters();
        if (checksName) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
        }
        if (settings.getTlsVersions() != null) {
            parameters.setProtocols(Arrays.stream(settings.getTlsVersions())
                    .map(TlsVersion::javaName)
                    .toArray(String[]::new));
        }
        socket.setSSLParameters(parameters);
        socket.startHandshake();
        return socket;
    }
}
