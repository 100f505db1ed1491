package io.gpuberth.report.simulate;

import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.input.YamlFile;
import io.gpuberth.kube.NodeMatcher;
import io.gpuberth.kube.file.ClusterFile;
import io.gpuberth.model.Demand;
import io.gpuberth.model.NodeState;
import io.gpuberth.model.replay.Eligibility;
import io.gpuberth.model.replay.Replay;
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
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The nodes and pods of a replay, from two CSV files or from a cluster's objects. */
public final class SimulationInput {
    private static final Pattern OBJECTS =
            Pattern.compile("\\A\\s*[{\\[]\\s*[\"{}\\]]|^(apiVersion|kind):", Pattern.MULTILINE);

    private final List<ReplayNode> replayNodes;
    private final Workload workload;
    /** One for each pod of a cluster; none for CSV. */
    private final List<NodeMatcher> matchers;

    private final boolean fromCluster;

    private SimulationInput(
            List<ReplayNode> replayNodes, List<Demand> pods, List<NodeMatcher> matchers, boolean fromCluster) {
        this.matchers = matchers;
        this.replayNodes = replayNodes;
        this.workload = new Workload(nodes(), pods);
        this.fromCluster = fromCluster;
    }

    /** The two may be the same file of objects. */
    public static SimulationInput read(Path nodes, Path pods, Vendors vendors, Consumer<String> warnings) {
        InputFile ofNodes = InputFile.of(nodes);
        InputFile ofPods = nodes.equals(pods) ? ofNodes : InputFile.of(pods);
        if (ofNodes.holdsObjects() != ofPods.holdsObjects()) {
            throw new BadInput("only " + (ofNodes.holdsObjects() ? nodes : pods)
                    + " holds Kubernetes objects; give nodes and pods both as objects or both as CSV");
        }
        SimulationInput input;
        if (ofNodes.holdsObjects()) {
            // A file that is given for nodes alone may hold pods too, and the reverse. Those are left out.
            Stream<JsonNode> objects = nodes.equals(pods)
                    ? ofNodes.objectsExcept("", vendors)
                    : Stream.concat(ofNodes.objectsExcept("Pod", vendors), ofPods.objectsExcept("Node", vendors));
            ClusterTrace trace = ClusterTrace.of(objects.toList(), vendors, warnings);
            input = new SimulationInput(trace.nodes(), trace.pods(), trace.matchers(), true);
            long barred = MatchedNodes.of(trace.matchers(), trace.nodes()).podsWithoutNodes();
            if (barred > 0 && !trace.nodes().isEmpty()) {
                warnings.accept("pods that a node selector, node affinity or taint keeps off every node: " + barred);
            }
        } else {
            input = new SimulationInput(ofNodes.parse(CsvTrace::nodes), ofPods.parse(CsvTrace::pods), List.of(), false);
        }
        if (input.workload.capacity() == 0) {
            throw new BadInput(nodes + ": no node has a device that takes pods");
        }
        if (input.workload.demand() == 0) {
            throw new BadInput(pods + ": no pod asks for a device that these nodes have");
        }
        if (input.workload.misfits() > 0) {
            warnings.accept(
                    "pods that ask for a model or size of device that no node has: " + input.workload.misfits());
        }
        return input;
    }

    public List<NodeState> nodes() {
        return replayNodes.stream().map(ReplayNode::state).toList();
    }

    public Workload workload() {
        return workload;
    }

    public boolean fromCluster() {
        return fromCluster;
    }

    /** A replay on the nodes as given, and on the added ones. */
    Replay replay(List<ReplayNode> added, @Nullable Double load, boolean schedulerPlacesCpuPods) {
        List<ReplayNode> all =
                Stream.concat(replayNodes.stream(), added.stream()).toList();
        return new Replay(
                all.stream().map(ReplayNode::state).toList(),
                workload,
                load,
                schedulerPlacesCpuPods,
                fromCluster ? MatchedNodes.of(matchers, all) : Eligibility.ANYWHERE);
    }

    /** The node of this name, or else the commonest node with this model of device. */
    ReplayNode nodeLike(String nameOrModel) {
        Map<List<Object>, List<ReplayNode>> alike = new LinkedHashMap<>();
        for (ReplayNode replayNode : replayNodes) {
            NodeState node = replayNode.state();
            if (replayNode.name().equals(nameOrModel)) {
                return replayNode;
            }
            if (replayNode.models().stream().anyMatch(nameOrModel::equalsIgnoreCase)) {
                List<Integer> devices =
                        node.pools().stream().map(pool -> pool.devices().size()).toList();
                alike.computeIfAbsent(List.of(devices, node.allocatable().milliCpu()), key -> new ArrayList<>())
                        .add(replayNode);
            }
        }
        String models = replayNodes.stream()
                .flatMap(replayNode -> replayNode.models().stream())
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
    private record InputFile(Path file, String text) {
        static InputFile of(Path file) {
            try {
                return new InputFile(file, YamlFile.text(file));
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
