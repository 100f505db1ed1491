package io.gpuberth.server.http;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ThreadLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listener's certificate and the authority of its clients, read again when their files change. */
public final class Tls implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Tls.class);
    /** Polled, because a mounted Secret changes by a swap of links that file watchers miss. */
    private static final Duration POLL = Duration.ofSeconds(1);

    private static final char[] NO_PASSWORD = {};
    private static final String CHECKED_BY = "io.gpuberth.checked-by";

    private record Material(SSLContext context, X509TrustManager trust) {}

    private final Path certificate;
    private final Path key;
    private final @Nullable Path clientAuthority;
    private final SslContextFactory.Server factory = new SslContextFactory.Server();
    private final ThreadLoop poller = new ThreadLoop();
    private List<String> loaded;
    private String lastFault = "";
    private volatile X509TrustManager trustInForce;

    /** With a null authority, clients need no certificate. */
    public Tls(Path certificate, Path key, @Nullable Path clientAuthority) {
        this.certificate = certificate;
        this.key = key;
        this.clientAuthority = clientAuthority;
        this.loaded = texts();
        Material material = material(loaded);
        factory.setSslContext(material.context());
        trustInForce = material.trust();
        factory.setNeedClientAuth(clientAuthority != null);
        poller.every(POLL, this::reloadIfChanged);
    }

    SslContextFactory.Server factory() {
        return factory;
    }

    /** A connection or a session outlives its handshake, and must not outlive its client's authority. */
    boolean stillTrusts(SSLSession session) {
        X509TrustManager trust = trustInForce;
        if (clientAuthority == null || trust.equals(session.getValue(CHECKED_BY))) {
            return true;
        }
        try {
            X509Certificate[] chain = Arrays.stream(session.getPeerCertificates())
                    .map(X509Certificate.class::cast)
                    .toArray(X509Certificate[]::new);
            trust.checkClientTrusted(chain, chain[0].getPublicKey().getAlgorithm());
            session.putValue(CHECKED_BY, trust);
            return true;
        } catch (CertificateException | SSLPeerUnverifiedException e) {
            return false;
        }
    }

    @Override
    public void close() {
        poller.close();
    }

    private void reloadIfChanged() {
        try {
            List<String> now = texts();
            if (!now.equals(loaded)) {
                Material material = material(now);
                factory.reload(reloading -> reloading.setSslContext(material.context()));
                trustInForce = material.trust();
                loaded = now;
                LOG.info("Loaded the renewed certificate {}", certificate);
            }
            lastFault = "";
        } catch (Exception e) {
            String fault = String.valueOf(e.getMessage());
            if (!fault.equals(lastFault)) {
                LOG.warn("Keeping the certificate in use: {}", fault);
            }
            lastFault = fault;
        }
    }

    private List<String> texts() {
        return Stream.of(certificate, key, clientAuthority)
                .filter(Objects::nonNull)
                .map(file -> naming(file, () -> YamlFile.text(file)))
                .toList();
    }

    private Material material(List<String> texts) {
        List<? extends Certificate> chain = naming(certificate, () -> Pem.certificates(texts.get(0)));
        PrivateKey privateKey = naming(key, () -> Pem.privateKey(texts.get(1)));
        try {
            // Halfway through a rotation one file is new and the other old.
            if (!Pem.isPair(privateKey, chain.get(0).getPublicKey())) {
                throw new BadInput(key + " is not the key of " + certificate);
            }
            KeyStore own = emptyStore();
            own.setKeyEntry("berth", privateKey, NO_PASSWORD, chain.toArray(Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(own, NO_PASSWORD);
            KeyStore trusted = emptyStore();
            if (clientAuthority != null) {
                for (Certificate authority : naming(clientAuthority, () -> Pem.certificates(texts.get(2)))) {
                    trusted.setCertificateEntry("authority-" + trusted.size(), authority);
                }
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return new Material(context, (X509TrustManager) trust.getTrustManagers()[0]);
        } catch (GeneralSecurityException | IOException e) {
            throw new BadInput(certificate + " and " + key + " cannot be used: " + e.getMessage());
        }
    }

    private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static <T> T naming(Path file, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (BadInput e) {
            throw e.in(file.toString());
        }
    }
}
