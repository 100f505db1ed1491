package io.gpuberth.kube.live;

import static io.fabric8.kubernetes.client.utils.Utils.isNotNullOrEmpty;
import static io.fabric8.kubernetes.client.utils.Utils.isNullOrEmpty;
import static java.util.Objects.requireNonNullElseGet;

import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.Config;
import io.fabric8.kubernetes.api.model.Context;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds a login as kubectl does: in a named file, else in KUBECONFIG, ~/.kube/config or the pod's service account.
 * Messages name fields and never quote them, nor a library's error: in a malformed file, any value may be a secret.
 */
public final class KubeConfigs {
    private KubeConfigs() {}

    static Credentials load(@Nullable Path file, @Nullable String context) {
        return load(file, context, System.getenv());
    }

    static Credentials load(@Nullable Path file, @Nullable String context, Map<String, String> environment) {
        Login first = login(file, context, environment);
        try {
            // So that a bad certificate stops the command at once.
            first.tls();
        } catch (BadInput e) {
            throw e.in(first.context() == null ? "service account" : origin(file));
        }
        // A later `kubectl config use-context` must not move a running Berth.
        return new Credentials(first, () -> login(file, first.context(), environment));
    }

    /** Runs no exec plugin. */
    public static List<String> contextNames(@Nullable Path file) {
        return parse(file).stream()
                .flatMap(each -> each.getContexts().stream())
                .map(NamedContext::getName)
                .toList();
    }

    private static Login login(@Nullable Path file, @Nullable String context, Map<String, String> environment) {
        List<Config> files = parse(file);
        boolean inPod = file == null && files.isEmpty() && context == null;
        try {
            return inPod ? Login.ofServiceAccount(environment) : select(files, context, file == null, environment);
        } catch (BadInput e) {
            throw inPod ? e : e.in(origin(file));
        } catch (RuntimeException e) {
            throw new BadInput(origin(file) + ": has an entry that is incomplete or malformed");
        }
    }

    private static Login select(
            List<Config> files, @Nullable String asked, boolean withOverrides, Map<String, String> environment) {
        String name = Optional.ofNullable(asked)
                .or(() -> files.stream()
                        .map(Config::getCurrentContext)
                        .filter(each -> isNotNullOrEmpty(each))
                        .findFirst())
                .orElseThrow(() -> new BadInput("has no current context"));
        NamedContext context = find(files, Config::getContexts, NamedContext::getName, name)
                .orElseThrow(() -> new BadInput(
                        asked == null
                                ? "its current-context is not among its contexts"
                                : "has no context " + Text.quote(asked)));
        Context names = context.getContext();
        NamedCluster namedCluster = find(files, Config::getClusters, NamedCluster::getName, names.getCluster())
                .filter(each -> each.getCluster() != null
                        && !isNullOrEmpty(each.getCluster().getServer()))
                .orElseThrow(() -> new BadInput("the context's cluster is missing, or has no server"));
        Optional<NamedAuthInfo> namedUser = find(files, Config::getUsers, NamedAuthInfo::getName, names.getUser());
        Cluster cluster = namedCluster.getCluster();
        AuthInfo user = namedUser.map(NamedAuthInfo::getUser).orElseGet(AuthInfo::new);
        if (!cluster.getServer().contains("://")) {
            // fabric8 would probe it, and fall back to plain HTTP.
            cluster.setServer("https://" + cluster.getServer());
        }
        // fabric8 gets only these entries, so that it cannot pick another user than the one whose `as` is honoured.
        Config selected = new Config();
        selected.setContexts(List.of(context));
        selected.setClusters(List.of(namedCluster));
        selected.setUsers(namedUser.stream().toList());
        // Hidden from fabric8, which would run the plugin and log what it prints.
        ExecConfig exec = user.getExec();
        user.setExec(null);
        var merged = io.fabric8.kubernetes.client.Config.empty();
        KubeConfigUtils.merge(merged, name, selected);
        user.setExec(exec);
        if (withOverrides) {
            io.fabric8.kubernetes.client.Config.configFromSysPropsOrEnvVars(merged);
        }
        return new Login(merged, cluster, user, environment);
    }

    /** The first file that has the name wins. */
    private static <T> Optional<T> find(
            List<Config> files, Function<Config, List<T>> entries, Function<T, String> nameOf, @Nullable String name) {
        for (Config file : files) {
            List<T> found = requireNonNullElseGet(entries.apply(file), List::<T>of).stream()
                    .filter(each -> name != null && name.equals(nameOf.apply(each)))
                    .toList();
            if (found.size() > 1) {
                throw new BadInput("two contexts, clusters or users in one file have the same name");
            }
            if (!found.isEmpty()) {
                return Optional.of(found.get(0));
            }
        }
        return Optional.empty();
    }

    private static List<Config> parse(@Nullable Path named) {
        if (named != null && !Files.isRegularFile(named)) {
            throw new BadInput(origin(named) + ": no such file");
        }
        var paths = named == null
                ? io.fabric8.kubernetes.client.Config.getKubeconfigFilenames()
                : List.of(named.toString());
        return paths.stream()
                .map(path -> new File(path).getAbsoluteFile())
                .filter(file -> file.isFile() && file.length() > 0)
                .map(KubeConfigs::parseFile)
                .toList();
    }

    private static Config parseFile(File file) {
        try {
            return KubeConfigUtils.parseConfig(file);
        } catch (RuntimeException e) {
            throw new BadInput(origin(file.toPath()) + ": cannot be read"
                    + (file.canRead()
                            ? " as a kubeconfig; `kubectl config view` shows where it is malformed"
                            : ", for lack of permission"));
        }
    }

    private static String origin(@Nullable Path file) {
        // A script may give the file's content in place of its path.
        return file == null || !file.toString().matches("[^\\n{]{0,255}") ? "kubeconfig" : "kubeconfig " + file;
    }
}
