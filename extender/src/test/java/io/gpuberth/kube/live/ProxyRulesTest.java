package io.gpuberth.kube.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sends nothing, and looks up no name. */
class ProxyRulesTest {
    private static final URI SERVER = URI.create("https://api.test");

    @ParameterizedTest(name = "{0} with NO_PROXY={1}")
    @CsvSource(delimiter = '|', textBlock = """
            kubernetes.default.svc | *.svc                  | true
            kubernetes.default.svc | .svc                   | true
            kubernetes.default.svc | svc                    | true
            kubernetes.default.svc | ' a.test ,  .SVC , '   | true
            kubernetes.default.svc | 192.0.2.0/24,,vc       | false
            api.test               | api.test               | true
            api.test               | .api.test              | false
            api.test               | api.test:443           | true
            api.test:6443          | api.test:443           | false
            api.test               | *                      | true
            api.test               | ''                     | false
            192.0.2.1              | *.svc, 192.0.2.0/24    | true
            192.0.2.1              | 192.0.2.128/25, .2.1   | false
            192.0.2.1              | 192.0.2.1/99, ::/0     | false
            192.0.2.1:6443         | 192.0.2.1:6443         | true
            [2001:db8::1]          | 2001:db8::/32          | true
            [2001:db8::1]          | [2001:db8:0::1]:443    | true
            [2001:db8::1]          | 2001:db8::2, 0.0.0.0/0 | false
            localhost              | ''                     | true
            127.0.0.2              | ''                     | true
            [::1]                  | ''                     | true
            """)
    void goesDirectAsGoDoes(String server, String noProxy, boolean direct) {
        for (String name : new String[] {"NO_PROXY", "no_proxy"}) {
            assertThat(ProxyRules.proxyFor(
                            URI.create("https://" + server), null, Map.of("HTTPS_PROXY", "proxy.test", name, noProxy)))
                    .isEqualTo(direct ? null : URI.create("http://proxy.test"));
        }
    }

    @Test
    void proxyUrlComesFirstAndThenTheVariableOfTheServersScheme() {
        assertThat(ProxyRules.proxyFor(SERVER, "https://a", Map.of("HTTPS_PROXY", "b", "NO_PROXY", "*")))
                .hasToString("https://a");
        assertThat(ProxyRules.proxyFor(SERVER, null, Map.of("HTTPS_PROXY", "b", "https_proxy", "c")))
                .hasToString("http://b");
        assertThat(ProxyRules.proxyFor(SERVER, null, Map.of("HTTPS_PROXY", "", "https_proxy", "c:3128")))
                .hasToString("http://c:3128");
        assertThat(ProxyRules.proxyFor(SERVER, null, Map.of("HTTP_PROXY", "d"))).isNull();
        assertThat(ProxyRules.proxyFor(URI.create("http://api.test"), null, Map.of("http_proxy", "d")))
                .hasToString("http://d");
    }

    @Test
    void aBadVariableIsNamedAndNotQuoted() {
        assertThatThrownBy(() -> ProxyRules.proxyFor(SERVER, null, Map.of("HTTPS_PROXY", "http://me:se cret@a")))
                .hasMessage("HTTPS_PROXY is not an http, https or socks5 URL");
    }
}
