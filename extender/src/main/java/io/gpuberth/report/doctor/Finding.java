package io.gpuberth.report.doctor;

import io.gpuberth.report.JsonEnum;
import io.gpuberth.report.Phrases;
import java.util.Collection;
import java.util.List;

/**
 * One result of one check.
 *
 * @param check the name that it is listed under, such as "rbac"
 * @param objects all those concerned, of which the message names a few
 */
public record Finding(Severity severity, String check, String message, String remedy, List<String> objects) {
    public enum Severity implements JsonEnum {
        PROBLEM,
        WARNING,
        SKIPPED,
        OK
    }

    public static Finding problem(String check, String message, String remedy) {
        return new Finding(Severity.PROBLEM, check, message, remedy, List.of());
    }

    public static Finding warning(String check, String message, String remedy) {
        return new Finding(Severity.WARNING, check, message, remedy, List.of());
    }

    public static Finding skipped(String check, String message, String remedy) {
        return new Finding(Severity.SKIPPED, check, message, remedy, List.of());
    }

    public static Finding ok(String check, String message) {
        return new Finding(Severity.OK, check, message, "", List.of());
    }

    /** The findings, or else one "ok" with this message. */
    public static List<Finding> orOk(List<Finding> found, String check, String message) {
        return found.isEmpty() ? List.of(ok(check, message)) : found;
    }

    public Finding about(Collection<String> concerned) {
        List<String> sorted = concerned.stream().sorted().distinct().toList();
        return new Finding(severity, check, message + ": " + Phrases.some(sorted, 5), remedy, sorted);
    }

    Finding in(String origin) {
        return new Finding(severity, check, origin + ": " + message, remedy, objects);
    }

    /** This finding about those objects; none if there are none. */
    public List<Finding> ifAny(Collection<String> concerned) {
        return concerned.isEmpty() ? List.of() : List.of(about(concerned));
    }
}
