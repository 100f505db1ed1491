package io.gpuberth.kube.live;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;

/** Like kubectl, trusts only the authorities that a kubeconfig names, if any. fabric8 would add the JDK's public ones. */
final class CertificateAuthorities {
    private static final Pattern CERTIFICATE =
            Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----");

    private CertificateAuthorities() {}

    static TrustManager[] trustManagers(Config config) throws IOException, GeneralSecurityException {
        boolean namesNone = isNullOrEmpty(config.getCaCertData()) && isNullOrEmpty(config.getCaCertFile());
        if (namesNone || config.isTrustCerts() || isNotNullOrEmpty(config.getTrustStoreFile())) {
            return SSLUtils.trustManagers(config);
        }
        byte[] pem = CertUtils.getInputStreamFromDataOrFile(config.getCaCertData(), config.getCaCertFile())
                .readAllBytes();
        KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
        authorities.load(null, null);
        Matcher block = CERTIFICATE.matcher(new String(pem, US_ASCII));
        while (block.find()) {
            authorities.setCertificateEntry(
                    "at-" + block.start(),
                    CertificateFactory.getInstance("X.509")
                            .generateCertificate(
                                    new ByteArrayInputStream(block.group().getBytes(US_ASCII))));
        }
        if (authorities.size() == 0) {
            throw new CertificateException("no certificate");
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(authorities);
        return factory.getTrustManagers();
    }
}
