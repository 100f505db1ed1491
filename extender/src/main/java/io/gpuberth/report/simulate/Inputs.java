package io.gpuberth.report.simulate;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.replay.Workload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The nodes and pods of a replay, from two CSV files or from a cluster's objects. */
public final class Inputs {
    private static final Pattern OBJECTS =
            Pattern.compile("\\A\\s*[{\\[]\\s*[\"{}\\]]|^(apiVersion|kind):", Pattern.MULTILINE);

    private final List<Site> sites;
    private final Workload workload;
    private final boolean fromCluster;

    private Inputs(List<Site> sites, List<Demand> pods, boolean fromCluster) {
        this.sites = sites;
        this.workload = new Workload(nodes(), pods);
        this.fromCluster = fromCluster;
    }

    /** The two may be the same file of objects. */
    public static Inputs read(Path nodes, Path pods, Vendors vendors, Consumer<String> warnings) {
        Source ofNodes = Source.of(nodes);
        Source ofPods = nodes.equals(pods) ? ofNodes : Source.of(pods);
        if (ofNodes.holdsObjects() != ofPods.holdsObjects()) {
            throw new BadInput("only " + (ofNodes.holdsObjects() ? nodes : pods)
                    + " holds Kubernetes objects; give nodes and pods both as objects or both as CSV");
        }
        Inputs inputs;
        if (ofNodes.holdsObjects()) {
            // A file that is given for nodes alone may hold pods too, and the reverse. Those are not meant.
            Stream<JsonNode> objects = nodes.equals(pods)
                    ? ofNodes.objectsExcept("", vendors)
                    : Stream.concat(ofNodes.objectsExcept("Pod", vendors), ofPods.objectsExcept("Node", vendors));
            Dump dump = Dump.of(objects.toList(), vendors, warnings);
            inputs = new Inputs(dump.nodes(), dump.pods(), true);
        } else {
            inputs = new Inputs(ofNodes.parse(Trace::nodes), ofPods.parse(Trace::pods), false);
        }
        if (inputs.workload.capacity() == 0) {
            throw new BadInput(nodes + ": no node has a device that takes pods");
        }
        if (inputs.workload.demand() == 0) {
            throw new BadInput(pods + ": no pod asks for a device that these nodes have");
        }
        if (inputs.workload.misfits() > 0) {
            warnings.accept(
                    "pods that ask for a model or size of device that no node has: " + inputs.workload.misfits());
        }
        return inputs;
    }

    public List<NodeState> nodes() {
        return sites.stream().map(Site::state).toList();
    }

    public Workload workload() {
        return workload;
    }

    public boolean fromCluster() {
        return fromCluster;
    }

    /** The node of this name, or else the commonest node with this model of device. */
    public NodeState nodeLike(String nameOrModel) {
        Map<List<Object>, List<NodeState>> alike = new LinkedHashMap<>();
        for (Site site : sites) {
            NodeState node = site.state();
            if (site.name().equals(nameOrModel)) {
                return node;
            }
            if (site.models().stream().anyMatch(nameOrModel::equalsIgnoreCase)) {
                List<Integer> devices =
                        node.pools().stream().map(pool -> pool.devices().size()).toList();
                alike.computeIfAbsent(List.of(devices, node.allocatable().milliCpu()), key -> new ArrayList<>())
                        .add(node);
            }
        }
        String models = sites.stream()
                .flatMap(site -> site.models().stream())
                .filter(model -> !model.isEmpty())
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
        return alike.values().stream()
                .max(Comparator.comparingInt(List::size))
                .orElseThrow(() -> new BadInput(Text.quote(nameOrModel) + " is neither a node nor a model"
                        + (models.isEmpty() ? "" : "; the models are " + Text.line(models, 300))))
                .get(0);
    }

    /** A file, read once, since it may be a pipe. */
    private record Source(Path file, String text) {
        static Source of(Path file) {
            try {
                return new Source(file, YamlFile.text(file));
            } catch (BadInput e) {
                throw e.in(file.toString());
            }
        }

        boolean holdsObjects() {
            return OBJECTS.matcher(text).find();
        }

        Stream<JsonNode> objectsExcept(String kind, Vendors vendors) {
            return parse(all -> ClusterFile.objects(YamlFile.parse(all), vendors.facts())).stream()
                    .filter(object -> !ClusterFile.kind(object).equals(kind));
        }

        <T> T parse(Function<String, T> parser) {
            try {
                return parser.apply(text);
            } catch (BadInput e) {
                throw e.in(file.toString());
            }
        }
    }
}
