package io.gpuberth.kube.live;

import io.fabric8.kubernetes.client.utils.IpAddressMatcher;
import io.gpuberth.input.BadInput;
import java.net.URI;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.net.InetAddressUtils;
import org.jspecify.annotations.Nullable;

/** Chooses the proxy as kubectl does: the cluster's proxy-url, else by Go's rules for HTTPS_PROXY and NO_PROXY. */
final class ProxyRules {
    private ProxyRules() {}

    static @Nullable URI proxyFor(URI server, @Nullable String proxyUrl, Map<String, String> environment) {
        if (proxyUrl != null && !proxyUrl.isEmpty()) {
            return parse(proxyUrl, "proxy-url");
        }
        String name = server.getScheme().toUpperCase(Locale.ROOT) + "_PROXY";
        String proxy = variable(environment, name);
        String host =
                HttpHost.create(server).getHostName().toLowerCase(Locale.ROOT).replaceAll("[\\[\\]]", "");
        boolean direct = proxy.isEmpty()
                || host.equals("localhost")
                || Arrays.stream(("127.0.0.0/8,::1," + variable(environment, "NO_PROXY")).split(","))
                        .anyMatch(entry -> matches(entry.strip().toLowerCase(Locale.ROOT), host, port(server)));
        return direct ? null : parse(proxy.contains("://") ? proxy : "http://" + proxy, name);
    }

    static int port(URI url) {
        int stated = HttpHost.create(url).getPort();
        return stated > 0
                ? stated
                : Map.of("http", 80, "https", 443).getOrDefault(url.getScheme().toLowerCase(Locale.ROOT), 1080);
    }

    private static boolean matches(String entry, String host, int port) {
        String pattern = isAddress(entry)
                ? entry
                : entry.replaceFirst(":" + port + "$", "").replaceAll("[\\[\\]]", "");
        if (pattern.equals("*")) {
            return true;
        }
        if (!isAddress(host)) {
            String domain = pattern.replaceFirst("^\\*\\.", ".");
            return domain.startsWith(".")
                    ? host.endsWith(domain)
                    : !domain.isEmpty() && ("." + host).endsWith("." + domain);
        }
        try {
            // Only addresses, since the matcher would look a name up.
            return isAddress(pattern.replaceFirst("/\\d+$", "")) && new IpAddressMatcher(pattern).matches(host);
        } catch (RuntimeException malformedRange) {
            return false;
        }
    }

    private static boolean isAddress(String text) {
        return InetAddressUtils.isIPv4(text) || InetAddressUtils.isIPv6(text);
    }

    private static String variable(Map<String, String> environment, String name) {
        String upper = environment.getOrDefault(name, "");
        return upper.isEmpty() ? environment.getOrDefault(name.toLowerCase(Locale.ROOT), "") : upper;
    }

    private static URI parse(String text, String origin) {
        String failure = origin + " is not an http, https or socks5 URL";
        URI url = Login.quietly(failure, () -> URI.create(text.strip()));
        if (!Login.quietly(failure, () -> HttpHost.create(url)).getSchemeName().matches("https?|socks5h?")) {
            throw new BadInput(failure);
        }
        if (url.getScheme().startsWith("socks") && url.getRawAuthority().contains("@")) {
            throw new BadInput(origin + " is a SOCKS proxy with a password, which Berth does not support");
        }
        return url;
    }
}
