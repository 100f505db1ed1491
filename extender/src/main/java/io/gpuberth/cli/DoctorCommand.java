package io.gpuberth.cli;

import static io.gpuberth.report.StyledText.Style.BAD;
import static io.gpuberth.report.StyledText.Style.BOLD;
import static io.gpuberth.report.StyledText.Style.FAINT;
import static io.gpuberth.report.StyledText.Style.GOOD;
import static io.gpuberth.report.StyledText.Style.WARN;
import static io.gpuberth.report.StyledText.plain;

import io.gpuberth.input.BadInput;
import io.gpuberth.input.Text;
import io.gpuberth.kube.ObjectRef;
import io.gpuberth.report.ClusterSession;
import io.gpuberth.report.Phrases;
import io.gpuberth.report.SchedulerConfig;
import io.gpuberth.report.StyledText;
import io.gpuberth.report.doctor.Doctor;
import io.gpuberth.report.doctor.DoctorOptions;
import io.gpuberth.report.doctor.Finding;
import io.gpuberth.report.doctor.Finding.Severity;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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
    private final ReportFlags flags = new ReportFlags();

    @Override
    public Integer call() {
        DoctorOptions options = new DoctorOptions(
                flags.namespaceOr(""),
                account(),
                schedulerConfig == null ? null : SchedulerConfig.read(schedulerConfig));
        try (ClusterSession session = flags.open()) {
            List<Finding> findings = Doctor.examine(session, options);
            flags.print(findings, "", DoctorCommand::print);
            return count(findings, Severity.PROBLEM) > 0 ? ReportFlags.EXIT_NO : 0;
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
        out.line(Phrases.count(count(findings, Severity.PROBLEM), "problem") + ", "
                + Phrases.count(count(findings, Severity.WARNING), "warning") + ", "
                + count(findings, Severity.SKIPPED)
                + " skipped");
    }

    private static long count(List<Finding> findings, Severity severity) {
        return findings.stream().filter(each -> each.severity() == severity).count();
    }
}
