package io.gpuberth.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.gpuberth.input.BadInput;
import io.gpuberth.server.Served;
import io.gpuberth.server.Server;
import io.gpuberth.settings.Address;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.testkit.TlsIdentity;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WhoMayBindTest {
    private static final Duration RELOAD = Duration.ofSeconds(30);

    @TempDir
    Path folder;

    private final TlsIdentity authority = TlsIdentity.authority();
    private final TlsIdentity other = TlsIdentity.authority();

    /** Only the rule is asked, so nothing listens on these addresses. */
    @ParameterizedTest(name = "{0}")
    @CsvSource({"0.0.0.0", "::", "192.0.2.1"})
    void beyondLoopbackTheVerbsNeedTlsOrTheFlag(String host) throws IOException {
        Address address = new Address(host, 8765);

        assertThatThrownBy(() -> Server.verbTls(Settings.defaults(), address))
                .isInstanceOf(BadInput.class)
                .hasMessageContainingAll("is not a loopback address", "--tls-client-ca", "--insecure-plain-http");
        assertThat(Server.verbTls(Settings.load(Map.of("insecure-plain-http", "true"), Map.of()), address))
                .isNull();
        try (var tls = Server.verbTls(Settings.load(files(authority.issue("EC"), authority), Map.of()), address)) {
            assertThat(tls).isNotNull();
        }
    }

    @Test
    void theDefaultIsLoopback() {
        assertThat(Settings.defaults().get(Catalog.LISTEN).isLoopback()).isTrue();
    }

    @Test
    void aCertificateWithoutAnAuthorityForClientsIsRefused() throws IOException {
        Map<String, String> flags = files(authority.issue("EC"), authority);
        flags.remove("tls-client-ca");

        assertThatThrownBy(() -> new Served(flags)).hasMessageContaining("give all three, or none");
    }

    @ParameterizedTest(name = "{0} in {1}")
    @CsvSource({"RSA,PKCS1", "RSA,PKCS8", "EC,SEC1", "EC,PKCS8"})
    void servesAClientOfTheAuthority(String algorithm, String form) throws Exception {
        TlsIdentity own = authority.issue(algorithm);
        Map<String, String> flags = files(own, authority);
        if (!form.equals("PKCS8")) {
            write("tls-key", TlsIdentity.traditionalPem(own.keys().getPrivate()));
        }

        try (Served served = new Served(flags)) {
            assertThat(call(served, authority.context(authority.issue(algorithm))))
                    .contains(own.certificate());
        }
    }

    @Test
    void oneFileMayHoldTheKeyItsCurveAndTheCertificate() throws Exception {
        TlsIdentity own = authority.issue("EC");
        Map<String, String> flags = files(own, authority);
        String curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
        String all = curve + TlsIdentity.traditionalPem(own.keys().getPrivate()) + TlsIdentity.pem(own.certificate());
        flags.put("tls-key", write("tls-cert", "\uFEFF" + all.replace("\n", "\r\n")));

        try (Served served = new Served(flags)) {
            assertThat(call(served, authority.context(authority.issue("EC")))).contains(own.certificate());
        }
    }

    @Test
    void servesNobodyElse() throws Exception {
        try (Served served = new Served(files(authority.issue("EC"), authority))) {
            assertThat(call(served, authority.context())).as("no certificate").isEmpty();
            assertThat(call(served, authority.context(other.issue("EC"))))
                    .as("another authority")
                    .isEmpty();
            assertThat(call(served, authority.context(authority.issueExpired())))
                    .as("expired")
                    .isEmpty();
            assertThat(call(served, authority.context(authority.issue("EC")))).isPresent();
        }
    }

    @Test
    void takesUpARenewedCertificateAndAuthority() throws Exception {
        SSLContext before = authority.context(authority.issue("EC"));
        SSLContext after = authority.context(other.issue("EC"));
        TlsIdentity renewed = authority.issue("RSA");
        try (Served served = new Served(files(authority.issue("EC"), authority));
                SSLSocket open = connect(served, before)) {
            assertThat(answers(open)).isTrue();

            files(renewed, other);

            await().atMost(RELOAD)
                    .untilAsserted(() -> assertThat(call(served, after)).contains(renewed.certificate()));
            assertThat(call(served, before))
                    .as("a resumed session of the old authority")
                    .isEmpty();
            assertThat(answers(open)).as("a connection from before").isFalse();
        }
    }

    @Test
    void trustsEveryAuthorityOfABundleAndKeepsItsConnections() throws Exception {
        SSLContext added = authority.context(other.issue("EC"));
        try (Served served = new Served(files(authority.issue("EC"), authority));
                SSLSocket open = connect(served, authority.context(authority.issue("EC")))) {
            assertThat(answers(open)).isTrue();

            write("tls-client-ca", TlsIdentity.pem(authority.certificate()) + TlsIdentity.pem(other.certificate()));

            await().atMost(RELOAD).until(() -> call(served, added).isPresent());
            assertThat(answers(open)).isTrue();
        }
    }

    @Test
    void keepsTheOldCertificateWhileTheNewOneLacksItsKey() throws Exception {
        TlsIdentity old = authority.issue("EC");
        TlsIdentity client = authority.issue("EC");
        try (Served served = new Served(files(old, authority))) {
            write("tls-cert", TlsIdentity.pem(authority.issue("EC").certificate()));

            await().during(Duration.ofSeconds(2))
                    .atMost(RELOAD)
                    .until(() -> call(served, authority.context(client)).equals(Optional.of(old.certificate())));
        }
    }

    @ParameterizedTest(name = "{0}: {1}")
    @CsvSource(delimiter = '|', textBlock = """
            tls-cert      | nothing     | holds no certificate in PEM
            tls-client-ca | another key | holds no certificate in PEM
            tls-key       | nothing     | holds no unencrypted private key in PEM
            tls-key       | encrypted   | holds no unencrypted private key in PEM
            tls-key       | another key | is not the key of
            tls-cert      | damaged     | is not valid PEM
            """)
    void aBadFileStopsTheStart(String setting, String content, String cause) throws Exception {
        Map<String, String> flags = files(authority.issue("EC"), authority);
        write(
                setting,
                switch (content) {
                    case "another key" ->
                        TlsIdentity.pem(new JcaPKCS8Generator(other.keys().getPrivate(), null));
                    case "encrypted" ->
                        TlsIdentity.pem(new JcaPKCS8Generator(
                                other.keys().getPrivate(),
                                new JceOpenSSLPKCS8EncryptorBuilder(JcaPKCS8Generator.PBE_SHA1_3DES)
                                        .setPassword("x".toCharArray())
                                        .build()));
                    case "damaged" -> "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
                    default -> "";
                });

        assertThatThrownBy(() -> new Served(flags))
                .isInstanceOf(BadInput.class)
                .hasMessageContainingAll(flags.get(setting), cause);
    }

    private Map<String, String> files(TlsIdentity own, TlsIdentity clientAuthority) throws IOException {
        return new HashMap<>(Map.of(
                "tls-cert", write("tls-cert", TlsIdentity.pem(own.certificate())),
                "tls-key",
                        write(
                                "tls-key",
                                TlsIdentity.pem(new JcaPKCS8Generator(own.keys().getPrivate(), null))),
                "tls-client-ca", write("tls-client-ca", TlsIdentity.pem(clientAuthority.certificate()))));
    }

    private String write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text).toString();
    }

    /** The server's certificate, if a new connection reaches the bind verb. */
    private static Optional<Certificate> call(Served served, SSLContext client) throws IOException {
        try (SSLSocket socket = connect(served, client)) {
            return answers(socket) ? Optional.of(socket.getSession().getPeerCertificates()[0]) : Optional.empty();
        }
    }

    private static SSLSocket connect(Served served, SSLContext client) throws IOException {
        return (SSLSocket) client.getSocketFactory()
                .createSocket("127.0.0.1", URI.create(served.server.url()).getPort());
    }

    private static boolean answers(SSLSocket socket) {
        try {
            socket.getOutputStream()
                    .write("POST /bind HTTP/1.1\r\nHost: berth\r\nContent-Length: 2\r\n\r\n{}".getBytes(UTF_8));
            StringBuilder reply = new StringBuilder();
            for (int next = 0; next != '}' && next >= 0; reply.append((char) next)) {
                next = socket.getInputStream().read();
            }
            return reply.toString().contains("PodNamespace");
        } catch (IOException turnedAway) {
            return false;
        }
    }
}
