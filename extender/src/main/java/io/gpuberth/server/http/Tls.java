package io.gpuberth.server.http;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.ThreadLoop;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import nl.altindag.ssl.pem.exception.CertificateParseException;
import nl.altindag.ssl.pem.exception.PemParseException;
import nl.altindag.ssl.pem.util.PemUtils;
import nl.altindag.ssl.util.KeyManagerUtils;
import nl.altindag.ssl.util.SSLContextUtils;
import nl.altindag.ssl.util.TrustManagerUtils;
import org.eclipse.jetty.util.ssl.SslContextFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listener's certificate and the authority of its clients, read again when their files change. */
public final class Tls implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Tls.class);
    /** Polled, because a mounted Secret changes by a swap of links that file watchers miss. */
    private static final Duration POLL = Duration.ofSeconds(1);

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
                // "openssl ecparam -genkey" puts the curve before the key, in a block that the library refuses.
                .map(text -> text.replaceAll("(?s)-----BEGIN EC PARAMETERS.*?END EC PARAMETERS-----", ""))
                .toList();
    }

    private Material material(List<String> texts) {
        List<X509Certificate> chain = certificates(certificate, texts.get(0));
        PrivateKey privateKey = naming(key, () -> PemUtils.parsePrivateKey(texts.get(1)));
        // Halfway through a rotation one file is new and the other old.
        if (!isPair(privateKey, chain.get(0))) {
            throw new BadInput(key + " is not the key of " + certificate);
        }
        // Without an authority no client is asked for a certificate, so any trust will do.
        X509TrustManager trust = TrustManagerUtils.createTrustManager(
                clientAuthority == null ? chain : certificates(clientAuthority, texts.get(2)));
        X509KeyManager own = KeyManagerUtils.createKeyManager(privateKey, chain.toArray(Certificate[]::new));
        return new Material(SSLContextUtils.createSslContext(List.of(own), List.of(trust)), trust);
    }

    private List<X509Certificate> certificates(Path file, String text) {
        return naming(file, () -> PemUtils.parseCertificate(text));
    }

    private static boolean isPair(PrivateKey key, Certificate certificate) {
        String algorithm = certificate.getPublicKey().getAlgorithm();
        try {
            Signature signature = Signature.getInstance(
                    Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA").getOrDefault(algorithm, algorithm));
            signature.initSign(key);
            byte[] signed = signature.sign();
            signature.initVerify(certificate.getPublicKey());
            return signature.verify(signed);
        } catch (GeneralSecurityException ofAnotherKind) {
            return false;
        }
    }

    private <T> T naming(Path file, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (BadInput e) {
            throw e.in(file.toString());
        } catch (CertificateParseException e) {
            throw new BadInput(file + ": holds no certificate in PEM");
        } catch (PemParseException | IllegalStateException | IllegalArgumentException e) {
            throw new BadInput(
                    file + (file.equals(key) ? ": holds no unencrypted private key in PEM" : ": is not valid PEM"));
        }
    }
}
