package io.gpuberth.kube.live;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import io.fabric8.kubernetes.client.utils.TokenRefreshInterceptor;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.hc.core5.http.HttpMessage;
import org.jspecify.annotations.Nullable;

/** Has fabric8 sign requests that it does not send: tokens and their renewal, exec plugins, impersonation. */
final class Credentials {
    private static final int RENEWAL_SECONDS = 10;
    private static final Interceptor.RequestTags NO_TAGS = new Interceptor.RequestTags() {
        @Override
        public <T> @Nullable T getTag(Class<T> type) {
            return null;
        }
    };

    private final List<Interceptor> signers;
    /** The signers look at the configuration, not at the request. */
    private final HttpRequest anyRequest;

    Credentials(Config config, HttpClient.Factory factory) {
        Map<String, Interceptor> all =
                new LinkedHashMap<>(HttpClientUtils.createApplicableInterceptors(config, factory));
        // Finding no token, it would read the kubeconfig again for every request.
        if (Stream.of(
                        config.getOauthToken(),
                        config.getAutoOAuthToken(),
                        config.getAuthProvider(),
                        config.getUsername())
                .allMatch(Objects::isNull)) {
            all.remove(TokenRefreshInterceptor.NAME);
        }
        this.signers = List.copyOf(all.values());
        this.anyRequest =
                new StandardHttpRequest.Builder().uri(config.getMasterUrl()).build();
    }

    /** May block, to renew a token. One at a time, so that a burst runs an exec plugin once. */
    synchronized void sign(HttpMessage request) {
        BasicBuilder headers = new Headers(request);
        for (Interceptor signer : signers) {
            signer.before(headers, anyRequest, NO_TAGS);
        }
    }

    /** After a 401. Returns whether the request now has a token that is worth another try. */
    boolean renew(HttpMessage request) {
        return signers.stream()
                .anyMatch(signer -> signer.afterFailure(new Headers(request), new Unauthorized(anyRequest), NO_TAGS)
                        .orTimeout(RENEWAL_SECONDS, TimeUnit.SECONDS)
                        .join());
    }

    private record Headers(HttpMessage request) implements BasicBuilder {
        @Override
        public BasicBuilder uri(URI uri) {
            throw new UnsupportedOperationException("a signer may not redirect a request");
        }

        @Override
        public BasicBuilder header(String name, String value) {
            request.addHeader(name, value);
            return this;
        }

        @Override
        public BasicBuilder setHeader(String name, String value) {
            request.setHeader(name, value);
            return this;
        }
    }

    private record Unauthorized(HttpRequest request) implements HttpResponse<String> {
        @Override
        public int code() {
            return 401;
        }

        @Override
        public String body() {
            return "";
        }

        @Override
        public Optional<HttpResponse<?>> previousResponse() {
            return Optional.empty();
        }

        @Override
        public List<String> headers(String name) {
            return List.of();
        }

        @Override
        public Map<String, List<String>> headers() {
            return Map.of();
        }
    }
}
