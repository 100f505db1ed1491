package io.gpuberth.device.amd.partition;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpuberth.device.amd.AmdKeys;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.Json;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ApiException;
import io.gpuberth.kube.NodeTaint;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.model.amd.Tenant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The system Deployments and DaemonSets, which must tolerate DCM's taint to keep a node working. */
public final class Workloads {
    /** Marks a workload whose toleration is Berth's to remove. The value is the version of what was added. */
    static final String MARK = "gpuberth.io/amd-toleration";

    private static final String VERSION = "v1";
    private static final int ATTEMPTS = 5;

    private final AmdNodeClient nodeClient;

    public Workloads(AmdNodeClient nodeClient) {
        this.nodeClient = nodeClient;
    }

    public record Workload(HasMetadata object, PodSpec template) {
        public String key() {
            return object.getKind().toLowerCase(Locale.ROOT) + " "
                    + object.getMetadata().getNamespace() + "/"
                    + object.getMetadata().getName();
        }

        /** Eviction by the taint is how AMD's plugin and labeller come to restart. */
        public boolean mustRestart() {
            Tenant.Kind kind = Tenants.daemonKind(object.getMetadata(), template);
            return kind == Tenant.Kind.PLUGIN || kind == Tenant.Kind.LABELLER;
        }

        public boolean lacksToleration() {
            return !mustRestart() && !Matching.outlastsDcmTaint(template.getTolerations());
        }

        public boolean isMarked() {
            return VERSION.equals(object.getMetadata().getAnnotations().get(MARK));
        }

        boolean mayRunOn(Machine node) {
            return Matching.selects(template, node.facts());
        }
    }

    public List<Workload> in(Collection<String> namespaces) {
        List<Workload> all = new ArrayList<>();
        for (String namespace : new TreeSet<>(namespaces)) {
            if (!ObjectRef.isName(namespace)) {
                throw new BadInput(Text.quote(namespace) + " is not the name of a namespace");
            }
            nodeClient
                    .request(client ->
                            client.apps().daemonSets().inNamespace(namespace).list())
                    .getItems()
                    .forEach(each -> all.add(
                            new Workload(each, each.getSpec().getTemplate().getSpec())));
            nodeClient
                    .request(client ->
                            client.apps().deployments().inNamespace(namespace).list())
                    .getItems()
                    .forEach(each -> all.add(
                            new Workload(each, each.getSpec().getTemplate().getSpec())));
        }
        return all;
    }

    /** Those that lack the toleration and could run on one of the nodes. */
    public List<Workload> exposed(Collection<String> namespaces, List<Machine> nodes) {
        return in(namespaces).stream()
                .filter(each -> each.lacksToleration() && nodes.stream().anyMatch(each::mayRunOn))
                .toList();
    }

    public void addToleration(Workload workload) {
        change(workload, Workload::lacksToleration, VERSION, tolerations -> {
            // The first that matches counts, so ours must precede one with a time limit.
            boolean limited = tolerations.stream().anyMatch(each -> Matching.tolerates(each, AmdKeys.DCM_TAINT));
            tolerations.add(limited ? 0 : tolerations.size(), toleration());
        });
    }

    public void removeToleration(Workload workload) {
        change(workload, Workload::isMarked, null, tolerations -> tolerations.remove(toleration()));
    }

    /** A list can only be replaced, so the write is guarded, and made again from a fresh read on a conflict. */
    private void change(
            Workload first, Predicate<Workload> applies, @Nullable String mark, Consumer<List<Toleration>> edit) {
        Workload workload = first;
        for (int attempt = 1; workload != null && applies.test(workload); attempt++) {
            HasMetadata object = workload.object();
            List<Toleration> tolerations = new ArrayList<>(workload.template().getTolerations());
            edit.accept(tolerations);
            ObjectNode patch = Json.object();
            patch.putObject("metadata")
                    .put("resourceVersion", object.getMetadata().getResourceVersion())
                    .putObject("annotations")
                    .put(MARK, mark);
            patch.withObject("/spec/template/spec").set("tolerations", Json.MAPPER.valueToTree(tolerations));
            try {
                nodeClient.request(client ->
                        client.resource(object).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString()));
                return;
            } catch (ApiException e) {
                if (!e.isConflict() || attempt == ATTEMPTS) {
                    throw e;
                }
            }
            workload = in(List.of(object.getMetadata().getNamespace())).stream()
                    .filter(each -> each.key().equals(first.key()))
                    .findFirst()
                    .orElse(null);
        }
    }

    private static Toleration toleration() {
        NodeTaint taint = AmdKeys.DCM_TAINT;
        return new Toleration(taint.effect(), taint.key(), "Equal", null, taint.value());
    }
}
