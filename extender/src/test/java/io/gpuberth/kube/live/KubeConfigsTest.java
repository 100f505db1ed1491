package io.gpuberth.kube.live;

import static io.gpuberth.kube.live.KubeconfigFixture.SECRET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/** Sends nothing. fabric8 reads a system property in place of each variable, such as KUBECONFIG. */
class KubeConfigsTest {
    private static final String SERVER = "https://127.0.0.1:1";
    private static final String YAML = """
            current-context: NAME
            contexts: [{name: NAME, context: {cluster: c, user: u}}]
            clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
            users: [{name: u, user: {token: NAME}}]
            """;

    @TempDir
    Path folder;

    private final Properties properties = (Properties) System.getProperties().clone();

    @BeforeEach
    void hideTheUsersOwnKubeconfig() {
        System.setProperty("kubeconfig", folder.resolve("none").toString());
    }

    @AfterEach
    void restore() {
        System.setProperties(properties);
    }

    @ParameterizedTest(name = "{0} {1}")
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            user    | {"tokenFile": "SECRET"}                                            | tokenFile names no file
            user    | {"token": "SECRET\\nmore"}                                         | line break
            user    | {"token": {"SECRET": 1}}                                           | cannot be read as a kubeconfig
            user    | {"client-certificate": "SECRET", "client-key": "SECRET"}           | client-certificate and client-key
            user    | {"client-certificate-data": "SECRET", "client-key-data": "SECRET"} | client-certificate and client-key
            user    | {"client-certificate-data": "SECRET"}                              | client-certificate and client-key
            user    | {"as-groups": ["a"]}                                               | need `as`
            user    | {"as-uid": "1"}                                                    | need `as`
            user    | {"as-user-extra": {"a": ["b"]}}                                    | need `as`
            user    | {"as": " "}                                                        | Impersonate-User is blank
            user    | {"as": "a\\nb"}                                                    | line break
            user    | {"as": ["SECRET"]}                                                 | cannot be read as a kubeconfig
            user    | {"auth-provider": {"name": "gcp"}}                                 | auth-provider holds no token
            user    | {"auth-provider": {"config": {"client-secret": "SECRET"}}}         | auth-provider holds no token
            user    | {"exec": {"args": ["SECRET"]}}                                     | exec needs a command
            cluster | {"server": ""}                                                     | has no server
            cluster | {"server": "https://me:SECRET@127.0.0.1"}                          | server is not
            cluster | {"server": "https://127.0.0.1 SECRET"}                             | server is not
            cluster | {"certificate-authority": "SECRET"}                                | certificate-authority is not
            cluster | {"proxy-url": "http://me:SECRET @127.0.0.1"}                       | proxy-url is not
            cluster | {"proxy-url": "ftp://me:SECRET@127.0.0.1"}                         | proxy-url is not
            cluster | {"proxy-url": "socks5://me:SECRET@127.0.0.1"}                      | SOCKS proxy with a password
            """)
    void aBadFieldIsNamedAndNotQuoted(String part, String fields, String cause) {
        KubeconfigFixture file = new KubeconfigFixture(folder, SERVER);
        (part.equals("user") ? file.user : file.cluster)
                .setAll((ObjectNode) Json.parse(fields.replace("SECRET", SECRET)));

        assertThatThrownBy(file::load)
                .isInstanceOf(BadInput.class)
                .hasNoCause()
                .hasMessageContainingAll("kubeconfig " + folder, cause)
                .hasMessageNotContaining(SECRET);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SECRET", "[SECRET]", "{\"users\": SECRET}", "users:\n- user:\n    token: \"SECRET",
                        "users:\n- user:\n\ttoken: SECRET",
                "users: *SECRET", "users: !SECRET x", "users: SECRET", "current-context: c\n  SECRET",
                        "a: 1\n---\ntoken: SECRET",
                "current-context: c\ncontexts: [null, {name: SECRET}]",
                        "current-context: SECRET\ncontexts: [{name: SECRET}]"
            })
    void aMalformedFileIsNotQuoted(String text) throws IOException {
        Path file = Files.writeString(folder.resolve("a"), text.replace("SECRET", SECRET));

        assertThatThrownBy(() -> KubeConfigs.load(file, null))
                .isInstanceOf(BadInput.class)
                .hasNoCause()
                .hasMessageNotContaining(SECRET);
    }

    @Test
    void whatIsMissingIsNamed() throws IOException {
        Path file = file("a");
        Path dangling = Files.writeString(folder.resolve("b"), YAML.replaceFirst("NAME", "gone"));
        Path twice =
                Files.writeString(folder.resolve("c"), YAML.replace("users: [", "users: [{name: u, user: {as: x}}, "));

        assertThatThrownBy(() -> KubeConfigs.load(folder.resolve("x"), null)).hasMessageEndingWith("x: no such file");
        assertThatThrownBy(() -> KubeConfigs.load(Path.of("users:\n" + SECRET), null))
                .hasMessage("kubeconfig: no such file");
        assertThatThrownBy(() -> KubeConfigs.load(file, "other")).hasMessageContainingAll("has no context", "other");
        assertThatThrownBy(() -> KubeConfigs.load(dangling, null)).hasMessageContaining("current-context is not among");
        assertThatThrownBy(() -> KubeConfigs.load(twice, null)).hasMessageContaining("the same name");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void readsAFileAsWindowsSavesIt(String encoding) throws IOException {
        Path file = Files.writeString(
                folder.resolve("a"), "\uFEFF" + YAML.replace("\n", "\r\n"), Charset.forName(encoding));

        assertThat(KubeConfigs.load(file, null).latest().headers).isEqualTo(bearer("NAME"));
    }

    @Test
    void ofSeveralFilesTheFirstWinsAndPathsAreRelativeToTheirOwn() throws IOException {
        Path inner = Files.createDirectory(folder.resolve("inner"));
        Files.writeString(inner.resolve("token"), "from-file\n");
        Path users =
                Files.writeString(inner.resolve("users"), "users: [{name: u, user: {tokenFile: token, as: jane}}]");
        Path empty = Files.createFile(folder.resolve("empty"));
        System.setProperty(
                "kubeconfig",
                String.join(":", folder + "/none", "" + empty, "" + users, "" + file("a"), "" + file("b")));

        Login login = KubeConfigs.load(null, null).latest();

        assertThat(login.context()).isEqualTo("a");
        assertThat(login.headers)
                .containsExactly(Map.entry("Impersonate-User", "jane"), Map.entry("Authorization", "Bearer from-file"));
        assertThat(KubeConfigs.load(null, "b").latest().context()).isEqualTo("b");
        assertThat(KubeConfigs.contextNames(null)).containsExactly("a", "b");
    }

    @Test
    void anEmptyUserInTheFirstFileHidesALaterOne() throws IOException {
        Path first = Files.writeString(folder.resolve("first"), "users: [{name: u}]");
        System.setProperty("kubeconfig", first + ":" + file("a"));

        assertThat(KubeConfigs.load(null, null).latest().headers).isEmpty();
    }

    @Test
    void aServiceAccountsTokenIsReadAgainAfterAMinuteAndKeptIfThatFails() throws IOException {
        Path token = folder.resolve("token");
        System.setProperty("KUBERNETES_SERVICE_HOST", "127.0.0.1");
        System.setProperty("KUBERNETES_SERVICE_PORT", "1");
        System.setProperty("kubernetes.auth.serviceAccount.token", token.toString());
        assertThatThrownBy(() -> KubeConfigs.load(null, null)).hasMessageContaining("no service account token");
        Files.writeString(token, "first");
        Credentials credentials = KubeConfigs.load(null, null);
        Instant expiry = credentials.latest().expiry;
        Files.writeString(token, "second");

        assertThat(expiry).isBeforeOrEqualTo(Instant.now().plusSeconds(60));
        assertThat(credentials.validAt(expiry.minusSeconds(1)).headers).isEqualTo(bearer("first"));
        assertThat(credentials.validAt(expiry).headers).isEqualTo(bearer("second"));
        Files.delete(token);
        assertThat(credentials.validAt(Instant.now().plusSeconds(61)).headers).isEqualTo(bearer("second"));
    }

    @Test
    void aRenewalKeepsItsContextAndTakesNoTokenOfAnotherServer() throws IOException {
        Path file = file("a");
        Credentials credentials = KubeConfigs.load(file, null);
        Files.writeString(file, YAML.replace("NAME", "a").replace("current-context: a", "current-context: b"), UTF_8);
        assertThat(credentials.renew(credentials.latest()).context()).isEqualTo("a");

        Files.writeString(file, YAML.replace("NAME", "a").replace(":1", ":2"));

        assertThatThrownBy(() -> credentials.renew(credentials.latest())).hasMessageContaining("another server");
    }

    private Path file(String name) throws IOException {
        return Files.writeString(folder.resolve(name), YAML.replace("NAME", name));
    }

    private static List<Map.Entry<String, String>> bearer(String token) {
        return List.of(Map.entry("Authorization", "Bearer " + token));
    }
}
