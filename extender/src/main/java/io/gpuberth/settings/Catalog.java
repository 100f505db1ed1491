package io.gpuberth.settings;

import io.gpuberth.kube.LabelSelector;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.model.Strategy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Every setting. A test keeps docs/settings.md complete. */
public final class Catalog {
    public static final Setting<Path> CONFIG =
            new Setting<>("config", ValueType.FILE, "", "The settings file, in YAML.");
    public static final Setting<Path> KUBECONFIG = new Setting<>(
            "kubeconfig",
            ValueType.FILE,
            "",
            "Credentials. Without it: KUBECONFIG, ~/.kube/config, then the pod's service account.");
    public static final Setting<String> CONTEXT =
            new Setting<>("context", ValueType.TEXT, "", "The kubeconfig context, if not the current one.");
    public static final Setting<Strategy> NODE_POLICY =
            new Setting<>("node-policy", ValueType.POLICY, "least-waste", "The default policy among nodes.");
    public static final Setting<Strategy> DEVICE_POLICY = new Setting<>(
            "device-policy", ValueType.POLICY, "least-waste", "The default policy among a node's devices.");
    public static final Setting<LabelSelector> NODE_SELECTOR = new Setting<>(
            "node-selector",
            ValueType.SELECTOR,
            "",
            "Serve only the nodes with these labels, and leave the others alone.");
    public static final Setting<List<String>> DISABLED_VENDORS = new Setting<>(
            "disabled-vendors", ValueType.NAMES, "", "Vendors whose resources Berth leaves to other schedulers.");
    public static final Setting<Duration> SCHEDULER_TIMEOUT = new Setting<>(
            "scheduler-timeout",
            ValueType.duration(5),
            "30s",
            "The scheduler's httpTimeout. A bind gives up shortly before it.");

    public static final Setting<Path> CLUSTER_FILE = new Setting<>(
            "cluster-file", ValueType.FILE, "", "Take the nodes and pods of this file, instead of a cluster's.");
    public static final Setting<Address> LISTEN = new Setting<>(
            "listen",
            ValueType.ADDRESS,
            "127.0.0.1:8765",
            "Where the verbs listen. Beyond loopback they need TLS or insecure-plain-http.");
    public static final Setting<Address> STATUS_LISTEN =
            new Setting<>("status-listen", ValueType.ADDRESS, "", "A second, plain port with probes and metrics only.");
    public static final Setting<Address> UI_LISTEN = new Setting<>(
            "ui-listen",
            ValueType.ADDRESS,
            "",
            "Where the web page listens; off when empty. Beyond loopback it needs insecure-plain-http.");
    public static final Setting<String> UI_HOSTS = new Setting<>(
            "ui-hosts",
            ValueType.TEXT,
            "",
            "Host names, with commas, under which the page is served besides localhost and IP addresses.");
    public static final Setting<Path> TLS_CERT =
            new Setting<>("tls-cert", ValueType.FILE, "", "The verbs' certificate chain, in PEM.");
    public static final Setting<Path> TLS_KEY =
            new Setting<>("tls-key", ValueType.FILE, "", "Its private key, in PEM.");
    public static final Setting<Path> TLS_CLIENT_CA = new Setting<>(
            "tls-client-ca", ValueType.FILE, "", "The authority whose client certificates may call the verbs.");
    public static final Setting<Boolean> INSECURE_PLAIN_HTTP = new Setting<>(
            "insecure-plain-http",
            ValueType.SWITCH,
            "false",
            "Serve the verbs beyond loopback without TLS. Whoever reaches them can place pods.");
    public static final Setting<Duration> STALE_AFTER = new Setting<>(
            "stale-after",
            ValueType.duration(15),
            "30s",
            "With no word from a watch for this long, the replica is not ready and binds nothing.");
    public static final Setting<Duration> AUDIT_INTERVAL = new Setting<>(
            "audit-interval", ValueType.duration(1), "5m", "How often the view is compared with a fresh list.");
    public static final Setting<Duration> SHUTDOWN_GRACE = new Setting<>(
            "shutdown-grace", ValueType.duration(0), "15s", "How long binds in flight may go on after SIGTERM.");
    public static final Setting<Boolean> ADVERTISE_SHARES = new Setting<>(
            "advertise-shares",
            ValueType.SWITCH,
            "true",
            "Have nodes advertise gpumem and the like, so that waiting pods wake when a node arrives.");
    public static final Setting<Boolean> BLOCK_SCALE_DOWN = new Setting<>(
            "block-scale-down",
            ValueType.SWITCH,
            "true",
            "Tell autoscalers to keep the nodes that have pods on shared cards.");
    public static final Setting<String> SCALE_UP_NAMESPACE = new Setting<>(
            "scale-up-namespace",
            ValueType.NAME,
            "",
            "Where to keep placeholder pods that make an autoscaler add nodes; off when empty.");
    public static final Setting<Boolean> PREEMPTION = new Setting<>(
            "preemption",
            ValueType.SWITCH,
            "true",
            "Evict pods of lower priority for a pod that lacks a device, where the scheduler does not.");
    public static final Setting<Boolean> AUTOMATIC_DEFRAG = new Setting<>(
            "automatic-defrag",
            ValueType.SWITCH,
            "false",
            "Move pods that are marked as movable, to let in a pod that has waited long.");
    public static final Setting<Duration> DEFRAG_AFTER = new Setting<>(
            "defrag-after", ValueType.duration(1), "5m", "How long a pod waits before others are moved for it.");
    public static final Setting<Duration> DEFRAG_COOL_DOWN = new Setting<>(
            "defrag-cool-down",
            ValueType.duration(1),
            "10m",
            "The least time between two automatic runs, over all replicas.");
    public static final Setting<Integer> DEFRAG_MAX_MOVES = new Setting<>(
            "defrag-max-moves", ValueType.number(1, 100), "3", "The most pods that one automatic run moves.");
    public static final Setting<Boolean> FOCUS_JIT =
            new Setting<>("focus-jit", ValueType.SWITCH, "true", "Has no effect. Older settings may still name it.");
    public static final Setting<Boolean> POD_METRICS =
            new Setting<>("pod-metrics", ValueType.SWITCH, "false", "Add a series for each pod on each device.");
    public static final Setting<Boolean> HAMI_METRICS = new Setting<>(
            "hami-metrics", ValueType.SWITCH, "false", "Also publish HAMi's scheduler metrics under their own names.");
    public static final Setting<String> LOG_FORMAT =
            new Setting<>("log-format", ValueType.oneOf("text", "json"), "text", "The form of log lines.");
    public static final Setting<String> LOG_LEVEL = new Setting<>(
            "log-level", ValueType.oneOf("debug", "info", "warn", "error"), "info", "The least level that is logged.");

    public static final Setting<Address> WEBHOOK_LISTEN =
            new Setting<>("webhook-listen", ValueType.ADDRESS, "", "Where the admission webhook listens, with TLS.");
    public static final Setting<Path> WEBHOOK_TLS_CERT =
            new Setting<>("webhook-tls-cert", ValueType.FILE, "", "The webhook's certificate chain, in PEM.");
    public static final Setting<Path> WEBHOOK_TLS_KEY =
            new Setting<>("webhook-tls-key", ValueType.FILE, "", "Its private key, in PEM.");
    public static final Setting<List<String>> WEBHOOK_SCHEDULERS = new Setting<>(
            "webhook-schedulers",
            ValueType.NAMES,
            PodSpec.DEFAULT_SCHEDULER,
            "The schedulers that call Berth. The webhook routes pods to the first.");
    public static final Setting<String> NVIDIA_RUNTIME_CLASS = new Setting<>(
            "nvidia-runtime-class",
            ValueType.NAME,
            "",
            "The RuntimeClass that the webhook gives NVIDIA pods that name none.");
    public static final Setting<String> NVIDIA_CORE_POLICY = new Setting<>(
            "nvidia-core-policy",
            ValueType.oneOf("default", "force", "disable"),
            "default",
            "Whether HAMi's library holds containers to their cores. The webhook passes it on.");
    public static final Setting<Boolean> NVIDIA_OVERWRITE_ENV = new Setting<>(
            "nvidia-overwrite-env",
            ValueType.SWITCH,
            "false",
            "The webhook hides NVIDIA cards from a device pod's containers that ask for none.");

    public static final Setting<Boolean> NVIDIA_ADD_CORES = new Setting<>(
            "nvidia-add-cores",
            ValueType.SWITCH,
            "false",
            "The webhook writes gpucores: 100 into containers that take whole NVIDIA cards.");
    public static final Setting<ObjectRef> AMD_PROFILES = new Setting<>(
            "amd-profiles",
            ValueType.CONFIG_MAP,
            "",
            "The ConfigMap of AMD partition profiles, where no DeviceConfig names one.");
    public static final Setting<Boolean> REPARTITION_ON_DEMAND = new Setting<>(
            "repartition-on-demand",
            ValueType.SWITCH,
            "false",
            "Repartition idle, labelled AMD nodes for pods that wait.");
    public static final Setting<Duration> REPARTITION_AFTER = new Setting<>(
            "repartition-after",
            ValueType.duration(1),
            "2m",
            "How long a pod waits before a node is repartitioned for it.");
    public static final Setting<Duration> REPARTITION_COOL_DOWN = new Setting<>(
            "repartition-cool-down",
            ValueType.duration(1),
            "30m",
            "How long a node is left alone after a repartition.");
    public static final Setting<Integer> REPARTITION_MAX_NODES = new Setting<>(
            "repartition-max-nodes", ValueType.number(1, 1_000), "1", "The most nodes in flight, over all replicas.");
    public static final Setting<Duration> REPARTITION_TIMEOUT = new Setting<>(
            "repartition-timeout",
            ValueType.duration(1),
            "35m",
            "The longest wait in each step of a repartition on demand.");

    /** For every command that reads a cluster. */
    public static final List<Setting<?>> SHARED = List.of(
            CONFIG,
            KUBECONFIG,
            CONTEXT,
            NODE_POLICY,
            DEVICE_POLICY,
            NODE_SELECTOR,
            DISABLED_VENDORS,
            SCHEDULER_TIMEOUT,
            AMD_PROFILES);

    /** For {@code serve} alone. */
    public static final List<Setting<?>> SERVING = List.of(
            CLUSTER_FILE,
            LISTEN,
            STATUS_LISTEN,
            UI_LISTEN,
            UI_HOSTS,
            TLS_CERT,
            TLS_KEY,
            TLS_CLIENT_CA,
            INSECURE_PLAIN_HTTP,
            STALE_AFTER,
            AUDIT_INTERVAL,
            SHUTDOWN_GRACE,
            ADVERTISE_SHARES,
            BLOCK_SCALE_DOWN,
            SCALE_UP_NAMESPACE,
            PREEMPTION,
            AUTOMATIC_DEFRAG,
            DEFRAG_AFTER,
            DEFRAG_COOL_DOWN,
            DEFRAG_MAX_MOVES,
            FOCUS_JIT,
            POD_METRICS,
            HAMI_METRICS,
            WEBHOOK_LISTEN,
            WEBHOOK_TLS_CERT,
            WEBHOOK_TLS_KEY,
            WEBHOOK_SCHEDULERS,
            NVIDIA_RUNTIME_CLASS,
            NVIDIA_CORE_POLICY,
            NVIDIA_OVERWRITE_ENV,
            NVIDIA_ADD_CORES,
            REPARTITION_ON_DEMAND,
            REPARTITION_AFTER,
            REPARTITION_COOL_DOWN,
            REPARTITION_MAX_NODES,
            REPARTITION_TIMEOUT,
            LOG_FORMAT,
            LOG_LEVEL);

    public static final String VENDORS = "vendors";
    public static final String AMD_MODELS = "amd-models";

    /** The structured parts, which only the file can hold. */
    public static final List<String> SECTIONS = List.of(VENDORS, AMD_MODELS);

    private Catalog() {}

    public static List<Setting<?>> all() {
        return Stream.concat(SHARED.stream(), SERVING.stream()).toList();
    }
}
