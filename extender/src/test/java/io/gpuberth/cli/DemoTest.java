package io.gpuberth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
    @TempDir
    Path directory;

    @Test
    void theExamplePodsLandOrAreRefusedWithAReason() {
        CommandRun run = CommandRun.berth("demo");

        assertThat(run.exitCode()).isZero();
        assertThat(run.out().replaceAll(" +", " "))
                .contains("default/mnist-0 -> alibaba, device 0", "default/pinned -> biren-whole, device card_3")
                .contains("default/small-model -> amd-split", "default/large-model -> amd-whole")
                .contains("default/too-wide Pending\n 1 node: not enough free memory on one aliyun.com/gpu-mem card")
                .contains("0 [##########......] 10/16 GiB default/adopted, default/mnist-0");
    }

    @Test
    void ownFilesAreScheduledAroundTaintsAndFaultsAreListed() throws IOException {
        Path nodes = Files.writeString(directory.resolve("nodes.yaml"), """
                kind: NodeList
                items:
                  - metadata: {name: open}
                    status: {capacity: {aliyun.com/gpu-mem: 32, aliyun.com/gpu-count: 2}}
                  - metadata: {name: tainted}
                    spec: {taints: [{key: reserved, effect: NoSchedule}]}
                    status: {capacity: {aliyun.com/gpu-mem: 32, aliyun.com/gpu-count: 2}}
                  - metadata: {name: broken, annotations: {hami.io/node-biren-register: "[{"}}
                    status: {capacity: {birentech.com/gpu: 1}}
                """);
        Path pods = Files.writeString(directory.resolve("pods.yaml"), """
                kind: Deployment
                metadata: {name: web}
                spec:
                  replicas: 3
                  template:
                    spec:
                      containers: [{name: main, resources: {limits: {aliyun.com/gpu-mem: 10}}}]
                """);

        CommandRun run = CommandRun.berth("demo", "--nodes", nodes.toString(), "--pods", pods.toString());

        assertThat(run.exitCode()).isEqualTo(3);
        assertThat(run.out().replaceAll(" +", " "))
                .contains("web-0 -> open, device 0", "web-1 -> open, device 1", "web-2 Pending")
                .contains("1 node: the pod does not tolerate the taint reserved:NoSchedule")
                .contains("node broken: annotation hami.io/node-biren-register: malformed JSON");
    }

    @Test
    void aFileWithoutNodesIsNamed() {
        CommandRun run = CommandRun.berth("demo", "--nodes", "../deploy/examples/pods.yaml");

        assertThat(run).isEqualTo(new CommandRun(2, "", "berth: ../deploy/examples/pods.yaml: holds no Node\n"));
    }
}
