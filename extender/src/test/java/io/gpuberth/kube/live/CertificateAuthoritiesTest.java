package io.gpuberth.kube.live;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.testkit.TlsIdentity;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Base64;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;

class CertificateAuthoritiesTest {
    private static final TlsIdentity OLD = TlsIdentity.authority();
    private static final TlsIdentity NEW = TlsIdentity.authority();

    @Test
    void trustsNoPublicAuthorityBesideTheNamedOne() throws Exception {
        assertThat(trusted(TlsIdentity.pem(OLD.certificate()))).containsExactly(OLD.certificate());
    }

    @Test
    void trustsEachCertificateOfABundleWhateverLiesBetweenThem() throws Exception {
        String bundle = "\uFEFF" + TlsIdentity.pem(OLD.certificate())
                + TlsIdentity.traditionalPem(OLD.keys().getPrivate()) + "# rotated\n"
                + TlsIdentity.pem(NEW.certificate()) + "\n";

        assertThat(trusted(bundle.replace("\n", "\r\n")))
                .containsExactlyInAnyOrder(OLD.certificate(), NEW.certificate());
    }

    @Test
    void refusesAFileWithoutACertificate() {
        assertThatThrownBy(() -> trusted("not PEM")).isInstanceOf(CertificateException.class);
    }

    @Test
    void trustsThePublicAuthoritiesWhenNoneIsNamed() throws Exception {
        assertThat(trusted(Config.empty())).isNotEmpty();
    }

    private static X509Certificate[] trusted(String pem) throws Exception {
        Config config = Config.empty();
        config.setCaCertData(Base64.getEncoder().encodeToString(pem.getBytes(UTF_8)));
        return trusted(config);
    }

    private static X509Certificate[] trusted(Config config) throws Exception {
        return ((X509TrustManager) CertificateAuthorities.trustManagers(config)[0]).getAcceptedIssuers();
    }
}
