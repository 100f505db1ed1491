package io.gpuberth.cli;

import static io.gpuberth.report.StyledText.Style.BAD;
import static io.gpuberth.report.StyledText.Style.BOLD;
import static io.gpuberth.report.StyledText.Style.FAINT;
import static io.gpuberth.report.StyledText.Style.GOOD;
import static io.gpuberth.report.StyledText.Style.WARN;
import static io.gpuberth.report.StyledText.plain;
import static java.util.Objects.requireNonNull;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.ItemList;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.doctor.Doctor;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.Finding.Severity;
import io.gpuberth.report.doctor.PodScan;
import io.gpuberth.report.doctor.SchedulerSetup;
import io.gpuberth.report.explain.Spelling;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "doctor",
        description =
                "Check RBAC, the scheduler, the nodes' inventories, locks and devices, and give a remedy for each finding.",
        footer = "%nIt exits with 3 when it finds a problem. Warnings alone exit with 0.")
final class DoctorCommand implements Callable<Integer> {
    @Option(
            names = "--service-account",
            paramLabel = "NAMESPACE/NAME",
            description = "Whose rights to check. Default: that of Berth's pods.")
    private String serviceAccount = "";

    @Option(
            names = "--scheduler-config",
            paramLabel = "FILE",
            description = "The scheduler's configuration, where no ConfigMap holds it.")
    private @Nullable Path schedulerConfig;

    @Mixin
    private final Reading reading = new Reading();

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() {
        CommandLine command = requireNonNull(spec).commandLine();
        ObjectRef account = account();
        SchedulerSetup scheduler = schedulerConfig == null ? null : SchedulerSetup.read(schedulerConfig);
        String namespace = reading.namespaceOr("");
        try (Reading.Session session = reading.open(command.getErr())) {
            Settings settings = session.settings();
            Doctor.Given given = new Doctor.Given(
                    namespace,
                    account,
                    scheduler,
                    settings.get(Catalog.SCHEDULER_TIMEOUT),
                    settings.get(Catalog.REPARTITION_ON_DEMAND),
                    Instant.now());
            PodScan seen = new PodScan(given.now());
            List<Finding> findings =
                    Doctor.examine(session.reader(), session.snapshot(seen), session.installed(), seen, given);
            Terminal out = new Terminal(command);
            if (reading.json()) {
                out.json(ItemList.of(findings));
            } else {
                print(findings, out);
            }
            return count(findings, Severity.PROBLEM) > 0 ? Reading.EXIT_NO : 0;
        }
    }

    private @Nullable ObjectRef account() {
        String[] parts = serviceAccount.split("/", 2);
        if (serviceAccount.isEmpty()) {
            return null;
        }
        if (parts.length != 2 || !ObjectRef.isName(parts[0]) || !ObjectRef.isName(parts[1])) {
            throw new BadInput("--service-account: " + Text.quote(serviceAccount) + " is not NAMESPACE/NAME");
        }
        return new ObjectRef("ServiceAccount", parts[0], parts[1]);
    }

    private static void print(List<Finding> findings, Terminal out) {
        List<List<StyledText>> rows = new ArrayList<>();
        for (Finding finding : findings) {
            StyledText.Style style = switch (finding.severity()) {
                case PROBLEM -> BAD;
                case WARNING -> WARN;
                case OK -> GOOD;
                case SKIPPED -> FAINT;
            };
            rows.add(List.of(
                    new StyledText(style, finding.severity().label()),
                    BOLD.of(finding.check()),
                    plain(finding.message())));
            if (!finding.remedy().isEmpty()) {
                rows.add(List.of(plain(""), plain(""), plain("-> " + finding.remedy())));
            }
        }
        out.table("", rows);
        out.line("");
        out.line(Spelling.count(count(findings, Severity.PROBLEM), "problem") + ", "
                + Spelling.count(count(findings, Severity.WARNING), "warning") + ", "
                + count(findings, Severity.SKIPPED)
                + " skipped");
    }

    private static long count(List<Finding> findings, Severity severity) {
        return findings.stream().filter(each -> each.severity() == severity).count();
    }
}
