package io.gpuberth.cli;

import static java.util.Objects.requireNonNull;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.kube.PodSpec;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.scheduler.extender.Verbs;
import io.gpuberth.server.Wiring;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.settings.ValueType;
import java.io.PrintWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLWriteFeature;

@Command(name = "scheduler-config", description = "Print a KubeSchedulerConfiguration that calls Berth.")
final class SchedulerConfigCommand implements Runnable {

    enum ConfigFormat {
        YAML,
        JSON
    }

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "Where the scheduler reaches Berth. Default: ${DEFAULT-VALUE}.")
    private String url = "http://" + Catalog.LISTEN.fallback();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "yaml|json",
            description = "Default: yaml.")
    private ConfigFormat format = ConfigFormat.YAML;

    @Option(
            names = "--scheduler-name",
            paramLabel = "NAME",
            description = "Another name configures a second scheduler. Default: ${DEFAULT-VALUE}.")
    private String schedulerName = PodSpec.DEFAULT_SCHEDULER;

    @Option(
            names = "--spread-over-nodes",
            arity = "0..1",
            fallbackValue = "true",
            paramLabel = "BOOL",
            description =
                    "Keep Kubernetes' default spread of replicas over nodes, which leaves cards half used. Default: only for the default scheduler.")
    private @Nullable Boolean spreadOverNodes;

    @Option(
            names = "--score-cpu-pods",
            description =
                    "Let Berth also rank nodes for pods without devices, so that they leave CPU and memory beside free GPUs. They are still placed while Berth is down.")
    private boolean scoreCpuPods;

    @Option(
            names = "--scheduler-kubeconfig",
            paramLabel = "FILE",
            description = "The scheduler's own credentials, if not its service account.")
    private String schedulerKubeconfig = "";

    @Option(
            names = "--scheduler-tls-dir",
            paramLabel = "DIR",
            description = "For an https URL: where the scheduler finds ca.crt, tls.crt and tls.key.")
    private String tlsDirectory = "";

    @Mixin
    private final SettingFlags flags =
            new SettingFlags(List.of(Catalog.CONFIG, Catalog.SCHEDULER_TIMEOUT, Catalog.DISABLED_VENDORS));

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public void run() {
        if (!ObjectRef.isName(schedulerName)) {
            throw new BadInput(
                    "--scheduler-name: " + Text.quote(schedulerName) + " is not " + ValueType.NAME.allowed());
        }
        ObjectNode config = Json.object()
                .put("apiVersion", "kubescheduler.config.k8s.io/v1")
                .put("kind", "KubeSchedulerConfiguration");
        if (!schedulerKubeconfig.isEmpty()) {
            config.putObject("clientConnection").put("kubeconfig", schedulerKubeconfig);
        }
        if (!schedulerName.equals(PodSpec.DEFAULT_SCHEDULER)) {
            // Under the default lease it would compete with the cluster's own scheduler.
            config.putObject("leaderElection")
                    .put("leaderElect", true)
                    .put("resourceName", schedulerName)
                    .put("resourceNamespace", "kube-system");
        }
        // From a sample of nodes, the scheduler may send only ones that Berth refuses, and then look no further.
        config.put("percentageOfNodesToScore", 100);
        config.putArray("profiles").add(profile());
        ArrayNode extenders = config.putArray("extenders").add(extender(flags.load()));
        if (scoreCpuPods) {
            extenders.add(cpuPodsExtender());
        }
        PrintWriter out = requireNonNull(spec).commandLine().getOut();
        out.print(
                format == ConfigFormat.JSON
                        ? config.toPrettyString() + "\n"
                        : YAMLMapper.builder()
                                .disable(YAMLWriteFeature.WRITE_DOC_START_MARKER)
                                .enable(
                                        YAMLWriteFeature.MINIMIZE_QUOTES,
                                        YAMLWriteFeature.ALWAYS_QUOTE_NUMBERS_AS_STRINGS)
                                .build()
                                .writeValueAsString(config));
        out.flush();
    }

    private ObjectNode profile() {
        ObjectNode profile = Json.object().put("schedulerName", schedulerName);
        // The default scheduler also places the cluster's other pods, so its spread is left as it is.
        if (spreadOverNodes == null && schedulerName.equals(PodSpec.DEFAULT_SCHEDULER)) {
            return profile;
        }
        ObjectNode args = profile.putArray("pluginConfig")
                .addObject()
                .put("name", SchedulerConfig.SPREAD_PLUGIN)
                .putObject("args");
        if (Boolean.TRUE.equals(spreadOverNodes)) {
            // Kubernetes' default, written out so that doctor knows it was chosen.
            args.put("defaultingType", "System");
        } else {
            // Kubernetes' default constraints, less the one over nodes.
            args.put("defaultingType", "List")
                    .putArray("defaultConstraints")
                    .addObject()
                    .put("maxSkew", 5)
                    .put("topologyKey", "topology.kubernetes.io/zone")
                    .put("whenUnsatisfiable", "ScheduleAnyway");
        }
        return profile;
    }

    /** With no managedResources it is called for every pod, and the scheduler waits for it, so its timeout is short. */
    private ObjectNode cpuPodsExtender() {
        return withTls(entry().put("prioritizeVerb", Verbs.PRIORITIZE_CPU_PODS)
                .put("weight", 1)
                .put("nodeCacheCapable", true)
                .put("ignorable", true)
                .put("httpTimeout", SchedulerConfig.CPU_PODS_TIMEOUT));
    }

    private ObjectNode entry() {
        if (!url.matches("https?://[^\\s/?#]+(/[^\\s?#]*)?")) {
            throw new BadInput(
                    "--url: " + Text.quote(url) + " is not a URL such as http://" + Catalog.LISTEN.fallback());
        }
        if (url.startsWith("https:") == tlsDirectory.isEmpty()) {
            throw new BadInput(
                    "an https --url and --scheduler-tls-dir go together, because Berth asks for a client certificate");
        }
        return Json.object().put("urlPrefix", url.replaceAll("/+$", ""));
    }

    private ObjectNode extender(Settings settings) {
        ObjectNode extender = entry();
        List.of("filter", "prioritize", "bind", "preempt").forEach(verb -> extender.put(verb + "Verb", verb));
        // More weight would let packing override preferred affinity. An ignorable extender's refused bind falls
        // through to the default binder.
        extender.put("weight", 1)
                .put("nodeCacheCapable", true)
                .put("ignorable", false)
                .put("httpTimeout", settings.get(Catalog.SCHEDULER_TIMEOUT).toSeconds() + "s");
        ArrayNode managed = withTls(extender).putArray("managedResources");
        for (ManagedResource resource : Wiring.vendors(settings).resources()) {
            ObjectNode entry = managed.addObject().put("name", resource.name());
            if (resource.role() != ManagedResource.Role.ADVERTISED) {
                entry.put("ignoredByScheduler", true);
            }
        }
        return extender;
    }

    private ObjectNode withTls(ObjectNode extender) {
        if (!tlsDirectory.isEmpty()) {
            String directory = tlsDirectory.replaceAll("/*$", "");
            extender.put("enableHTTPS", true)
                    .putObject("tlsConfig")
                    .put("caFile", directory + "/ca.crt")
                    .put("certFile", directory + "/tls.crt")
                    .put("keyFile", directory + "/tls.key");
        }
        return extender;
    }
}
