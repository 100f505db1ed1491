package io.gpuberth.kube.live;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.CertUtils;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.fabric8.kubernetes.client.utils.OpenIDConnectionUtils;
import io.fabric8.kubernetes.client.utils.Utils;
import io.gpuberth.input.BadInput;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** One reading of where the API server is and how to log in to it. It holds secrets, and so is not a record. */
final class Login {
    /** As often as client-go reads a token file again. */
    static final Duration REREAD_AFTER = Duration.ofMinutes(1);

    final URI server;
    final @Nullable URI proxy;
    final Config config;
    final Instant expiry;
    /** Authorization and impersonation, for every request. */
    final List<Map.Entry<String, String>> headers = new ArrayList<>();

    private final String token;
    private @Nullable SSLContext tls;

    /** Adds to fabric8's reading of a kubeconfig what it leaves out. This may run an exec plugin. */
    Login(Config config, Cluster cluster, AuthInfo user, Map<String, String> environment) {
        this.config = config;
        this.server =
                quietly("server is not an http or https URL without a password", () -> url(config.getMasterUrl()));
        this.proxy = ProxyRules.proxyFor(server, cluster.getProxyUrl(), environment);
        impersonate(user);
        String stored = storedToken(user);
        boolean hasPassword = isNotNullOrEmpty(config.getUsername()) && isNotNullOrEmpty(config.getPassword());
        boolean usesPlugin = user.getExec() != null && stored.isEmpty() && !hasPassword && !hasCertificate();
        this.expiry = usesPlugin
                ? ExecPlugin.run(user.getExec(), config, cluster, ExecPlugin.TIMEOUT)
                : Instant.now().plus(REREAD_AFTER);
        this.token = (usesPlugin ? config.getAutoOAuthToken() : stored).strip();
        if (hasPassword) {
            header("Authorization", HttpClientUtils.basicCredentials(config.getUsername(), config.getPassword()));
        } else if (!token.isEmpty()) {
            header("Authorization", "Bearer " + token);
        }
    }

    static Login ofServiceAccount(Map<String, String> environment) {
        if (Utils.getSystemPropertyOrEnvVar(Config.KUBERNETES_SERVICE_HOST_PROPERTY) == null) {
            throw new BadInput("no cluster to talk to: give --kubeconfig FILE, set KUBECONFIG, or run in a pod");
        }
        Login login = new Login(Config.autoConfigure(null), new Cluster(), new AuthInfo(), environment);
        if (login.token.isEmpty() && !login.hasCertificate()) {
            throw new BadInput(
                    "the pod has no service account token that can be read; see its automountServiceAccountToken");
        }
        return login;
    }

    @Nullable
    String context() {
        return config.getCurrentContext() == null
                ? null
                : config.getCurrentContext().getName();
    }

    boolean hasSameSecrets(Login other) {
        return headers.equals(other.headers)
                && Objects.equals(config.getClientCertData(), other.config.getClientCertData());
    }

    /** For text from a server, which may echo the request's headers. A very short token would match ordinary words. */
    String redact(String text) {
        return token.length() < 8 ? text : text.replace(token, "<token>");
    }

    /** Made on first use, since most renewals open no connection. */
    synchronized SSLContext tls() {
        if (tls == null) {
            String badKey = "client-certificate and client-key must be readable PEM, with an unencrypted RSA or EC key";
            String badAuthority = "certificate-authority is not a readable certificate in PEM";
            KeyManager[] keys = hasCertificate() ? quietly(badKey, this::keyManagers) : null;
            tls = SSLUtils.sslContext(keys, quietly(badAuthority, () -> CertificateAuthorities.trustManagers(config)));
        }
        return tls;
    }

    private boolean hasCertificate() {
        return isNotNullOrEmpty(config.getClientCertData()) || isNotNullOrEmpty(config.getClientCertFile());
    }

    private KeyManager[] keyManagers() throws Exception {
        // fabric8 takes every PKCS#8 key for RSA. The certificate says what it is.
        config.setClientKeyAlgo(CertificateFactory.getInstance("X.509")
                .generateCertificate(
                        CertUtils.getInputStreamFromDataOrFile(config.getClientCertData(), config.getClientCertFile()))
                .getPublicKey()
                .getAlgorithm());
        return Objects.requireNonNull(SSLUtils.keyManagers(config));
    }

    private String storedToken(AuthInfo user) {
        String stored = requireNonNullElse(config.getAutoOAuthToken(), "");
        if (isNotNullOrEmpty(user.getTokenFile())) {
            return quietly(
                    "tokenFile names no file that can be read",
                    () -> Files.readString(besideUser(config, user.getTokenFile())));
        }
        var provider = config.getAuthProvider();
        if (provider != null
                && "oidc".equalsIgnoreCase(provider.getName())
                && OpenIDConnectionUtils.idTokenExpired(config)) {
            stored = quietly(
                    "login failed: the id-token of the oidc auth-provider has expired, and could not be renewed",
                    () -> OpenIDConnectionUtils.resolveOIDCTokenFromAuthConfig(
                                    config, provider.getConfig(), new JdkHttpClientFactory().newBuilder())
                            .get(10, TimeUnit.SECONDS));
        }
        if (user.getAuthProvider() != null && isNullOrEmpty(stored)) {
            throw new BadInput("the auth-provider holds no token, and only oidc can fetch one; use an exec plugin");
        }
        return stored;
    }

    private void impersonate(AuthInfo user) {
        boolean inFile = isNotNullOrEmpty(user.getAs());
        String name = inFile ? user.getAs() : config.getImpersonateUsername();
        List<String> groups = inFile || isNullOrEmpty(name)
                ? requireNonNullElse(user.getAsGroups(), List.of())
                : Arrays.asList(requireNonNullElse(config.getImpersonateGroups(), new String[0]));
        groups.forEach(group -> header("Impersonate-Group", group));
        if (isNotNullOrEmpty(user.getAsUid())) {
            header("Impersonate-Uid", user.getAsUid());
        }
        requireNonNullElse(user.getAsUserExtra(), Map.<String, List<String>>of())
                .forEach((key, values) -> values.forEach(value -> header(
                        "Impersonate-Extra-" + URLEncoder.encode(key, UTF_8).replace("+", "%20"), value)));
        if (isNotNullOrEmpty(name)) {
            header("Impersonate-User", name);
        } else if (!headers.isEmpty()) {
            throw new BadInput("as-groups, as-uid and as-user-extra need `as`, the user to impersonate");
        }
    }

    private void header(String name, String value) {
        // The API server takes a blank Impersonate-User for none.
        if (value.isBlank() || value.chars().anyMatch(Character::isISOControl)) {
            throw new BadInput(
                    "the value for the header " + name + " is blank, or holds a line break or control character");
        }
        headers.add(Map.entry(name, value));
    }

    /** A relative path starts at the kubeconfig that holds the user. */
    static Path besideUser(Config config, String path) {
        return config.getFileWithAuthInfo().toPath().resolveSibling(path);
    }

    private static URI url(String text) throws IOException {
        URI url = URI.create(text);
        if (!url.getScheme().matches("(?i)https?") || url.getRawAuthority().contains("@")) {
            throw new IOException();
        }
        return url;
    }

    /** Drops the library's own error, which may quote a secret. */
    static <T> T quietly(String failure, Callable<T> step) {
        try {
            return step.call();
        } catch (Exception mayHoldSecrets) {
            throw new BadInput(failure);
        }
    }
}
