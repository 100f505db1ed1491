package io.gpuberth.kube.live;

import io.gpuberth.input.BadInput;
import io.gpuberth.kube.ApiException;
import java.time.Instant;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a login fresh. It renews under its lock, so that a burst of requests runs an exec plugin once. */
final class Credentials {
    private static final Logger LOG = LoggerFactory.getLogger(Credentials.class);

    private final Supplier<Login> source;
    private Login login;
    private Instant renewAt;

    Credentials(Login first, Supplier<Login> source) {
        this.source = source;
        this.login = first;
        this.renewAt = first.expiry;
    }

    /** Renews nothing. */
    synchronized Login latest() {
        return login;
    }

    /** If a renewal fails, the old login is tried, since a file may just be half written. */
    synchronized Login validAt(Instant now) {
        try {
            return now.isBefore(renewAt) ? login : renew(login);
        } catch (ApiException e) {
            LOG.warn("Cannot renew the credentials: {}", e.getMessage());
            renewAt = now.plus(Login.REREAD_AFTER);
            return login;
        }
    }

    /** Replaces a login, unless another thread has done so. */
    synchronized Login renew(Login old) {
        if (login.equals(old)) {
            try {
                Login next = source.get();
                if (!next.server.equals(old.server)) {
                    throw new BadInput("the kubeconfig now names another server; restart Berth to use it");
                }
                login = next;
                renewAt = next.expiry;
            } catch (BadInput e) {
                throw new ApiException(401, e.getMessage());
            }
        }
        return login;
    }
}
