package io.gpuberth.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Plain HTTP on loopback in front of the API server, where a test can hold or refuse chosen requests and cut watches.
 * Requests are chosen by a pattern that is found in their first line, such as {@code POST .*binding}.
 */
public final class ApiProxy implements AutoCloseable {
    public static final String WATCH = "[?&]watch=(true|1)";

    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");
    private static final String THROTTLED = """
            {"kind":"Status","apiVersion":"v1","status":"Failure","reason":"TooManyRequests","code":429,\
            "message":"Too many requests, please try again later.","details":{"retryAfterSeconds":1}}""";

    private final ControlPlane plane;
    private final SSLContext tls;
    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Rule> rules = new CopyOnWriteArrayList<>();
    private final Set<Socket> clients = ConcurrentHashMap.newKeySet();

    /** Applies until it is lifted. */
    public final class Rule {
        private final Pattern pattern;
        private final int refusals;
        private final String reply;
        private final AtomicInteger matches = new AtomicInteger();
        private final CountDownLatch lifted = new CountDownLatch(1);

        private Rule(String pattern, int refusals, String reply) {
            this.pattern = Pattern.compile(pattern);
            this.refusals = refusals;
            this.reply = reply;
        }

        /** How many requests it has caught. */
        public int matches() {
            return matches.get();
        }

        public void lift() {
            rules.remove(this);
            lifted.countDown();
        }
    }

    public ApiProxy(ControlPlane plane) {
        this.plane = plane;
        try {
            tls = SSLContext.getInstance("TLS");
            var config = plane.client().getConfiguration();
            tls.init(SSLUtils.keyManagers(config), SSLUtils.trustManagers(config), null);
            listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
        threads.execute(this::accept);
    }

    /** An administrator's credentials that lead through this proxy. */
    public Path kubeconfig() {
        ObjectNode config = (ObjectNode) JsonMapper.shared().readTree(plane.kubeconfig());
        config.withObject("/clusters/0")
                .putObject("cluster")
                .put("server", "http://127.0.0.1:" + listener.getLocalPort());
        return plane.write("kubeconfig", config.toString());
    }

    /** Matching requests go on only when the rule is lifted, even if their sender has died by then. */
    public Rule hold(String pattern) {
        return add(new Rule(pattern, 0, ""));
    }

    /** Answers this many matching requests with 429 and Retry-After. */
    public Rule throttle(String pattern, int times) {
        return add(new Rule(pattern, times, reply("429 Too Many Requests\r\nRetry-After: 1", THROTTLED)));
    }

    /** Answers every matching request with 200 and this body. */
    public Rule answer(String pattern, String body) {
        return add(new Rule(pattern, Integer.MAX_VALUE, reply("200 OK", body)));
    }

    /** Closes every open connection, watches included. */
    public void cut() {
        clients.forEach(ApiProxy::closeQuietly);
    }

    @Override
    public void close() {
        closeQuietly(listener);
        cut();
        threads.shutdownNow();
    }

    private Rule add(Rule rule) {
        rules.add(rule);
        return rule;
    }

    private void accept() {
        try {
            while (true) {
                Socket client = listener.accept();
                clients.add(client);
                threads.execute(() -> relay(client));
            }
        } catch (IOException closed) {
            // The proxy is closed.
        }
    }

    private void relay(Socket client) {
        var server = plane.client().getMasterUrl();
        try (client;
                Socket upstream = tls.getSocketFactory().createSocket(server.getHost(), server.getPort())) {
            client.setTcpNoDelay(true);
            upstream.setTcpNoDelay(true);
            threads.execute(() -> copyReplies(upstream, client));
            var in = new BufferedInputStream(client.getInputStream());
            for (String head = readHead(in); !head.isEmpty(); head = readHead(in)) {
                Matcher length = LENGTH.matcher(head);
                byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
                String own = ownReply(head.substring(0, head.indexOf('\r')));
                if (!own.isEmpty()) {
                    client.getOutputStream().write(own.getBytes(UTF_8));
                    continue;
                }
                boolean webSocket = head.toLowerCase(Locale.ROOT).contains("upgrade: websocket");
                String sent =
                        webSocket ? head : head.replaceAll("(?im)^(connection|upgrade|http2-settings):.*\r\n", "");
                upstream.getOutputStream().write(sent.getBytes(UTF_8));
                upstream.getOutputStream().write(body);
                if (webSocket) {
                    in.transferTo(upstream.getOutputStream());
                }
            }
        } catch (IOException ended) {
            // Either side closed, and now the other learns of it.
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } finally {
            clients.remove(client);
        }
    }

    private static String reply(String status, String body) {
        return "HTTP/1.1 " + status + "\r\nContent-Type: application/json\r\nContent-Length: " + body.length()
                + "\r\n\r\n" + body;
    }

    /** Empty for a request that goes on to the server. */
    private String ownReply(String requestLine) throws InterruptedException {
        for (Rule rule : rules) {
            if (rule.pattern.matcher(requestLine).find()) {
                if (rule.matches.incrementAndGet() <= rule.refusals) {
                    return rule.reply;
                }
                if (rule.refusals == 0) {
                    rule.lifted.await();
                }
            }
        }
        return "";
    }

    private static void copyReplies(Socket upstream, Socket client) {
        try (client) {
            upstream.getInputStream().transferTo(client.getOutputStream());
        } catch (IOException ended) {
            // As in relay.
        }
    }

    /** The request line and headers, or an empty text at the end of the stream. */
    private static String readHead(InputStream in) throws IOException {
        var head = new StringBuilder();
        while (head.length() < 4 || head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
            int next = in.read();
            if (next < 0) {
                return "";
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private static void closeQuietly(java.io.Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
