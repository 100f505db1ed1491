package io.gpuberth.testkit;

import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;

/** A key and its certificate. Every authority has the same name, so that only the signature tells them apart. */
public record TlsIdentity(KeyPair keys, X509Certificate certificate) {
    private static final X500Name AUTHORITY = new X500Name("CN=authority");

    public static TlsIdentity authority() {
        KeyPair keys = keys("EC");
        return signed(keys, keys, Duration.ofDays(1));
    }

    public TlsIdentity issue(String algorithm) {
        return signed(keys(algorithm), keys, Duration.ofDays(1));
    }

    /** For a server of that name. */
    public TlsIdentity issueFor(String host) {
        return signed(keys("EC"), keys, Duration.ofDays(1), host);
    }

    public TlsIdentity issueExpired() {
        return signed(keys("EC"), keys, Duration.ofDays(-1));
    }

    public static String pem(Object content) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(content);
        }
        return text.toString();
    }

    /** As kubeadm writes keys. The older form for EC names its curve itself. */
    public static String traditionalPem(PrivateKey key) throws IOException {
        if (key.getAlgorithm().equals("RSA")) {
            return pem(key);
        }
        var older = new ECPrivateKey(
                256, ((java.security.interfaces.ECPrivateKey) key).getS(), X9ObjectIdentifiers.prime256v1);
        return pem(new PemObject("EC PRIVATE KEY", older.getEncoded()));
    }

    /** For an end that trusts this authority, and shows the given certificate if there is one. */
    public SSLContext context(TlsIdentity... shown) throws GeneralSecurityException, IOException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry("authority", certificate);
        for (TlsIdentity own : shown) {
            store.setKeyEntry("own", own.keys.getPrivate(), new char[0], new Certificate[] {own.certificate});
        }
        KeyManagerFactory own = KeyManagerFactory.getInstance("SunX509");
        own.init(store, new char[0]);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(own.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static KeyPair keys(String algorithm) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
            generator.initialize(algorithm.equals("RSA") ? 2048 : 256);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static TlsIdentity signed(KeyPair keys, KeyPair signer, Duration left) {
        return signed(keys, signer, left, "holder");
    }

    private static TlsIdentity signed(KeyPair keys, KeyPair signer, Duration left, String host) {
        boolean isAuthority = keys.equals(signer);
        Instant now = Instant.now();
        try {
            return new TlsIdentity(
                    keys,
                    new JcaX509CertificateConverter()
                            .getCertificate(new JcaX509v3CertificateBuilder(
                                            AUTHORITY,
                                            BigInteger.valueOf(System.nanoTime())
                                                    .abs(),
                                            Date.from(now.minus(Duration.ofDays(2))),
                                            Date.from(now.plus(left)),
                                            isAuthority ? AUTHORITY : new X500Name("CN=holder"),
                                            keys.getPublic())
                                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(isAuthority))
                                    .addExtension(
                                            Extension.subjectAlternativeName,
                                            false,
                                            new GeneralNames(new GeneralName(GeneralName.dNSName, host)))
                                    .build(new JcaContentSignerBuilder("SHA256withECDSA").build(signer.getPrivate()))));
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new IllegalStateException(e);
        }
    }
}
