package io.gpuberth.report.doctor;

import io.gpuberth.report.explain.Spelling;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * One result of one check.
 *
 * @param severity problem, warning, skipped or ok
 * @param objects all those concerned, of which the message names a few
 */
public record Finding(String severity, String check, String message, String remedy, List<String> objects) {
    public static final String PROBLEM = "problem";
    public static final String WARNING = "warning";
    public static final String SKIPPED = "skipped";
    public static final String OK = "ok";

    static Finding problem(String check, String message, String remedy) {
        return new Finding(PROBLEM, check, message, remedy, List.of());
    }

    static Finding warning(String check, String message, String remedy) {
        return new Finding(WARNING, check, message, remedy, List.of());
    }

    static Finding skipped(String check, String message, String remedy) {
        return new Finding(SKIPPED, check, message, remedy, List.of());
    }

    static Finding ok(String check, String message) {
        return new Finding(OK, check, message, "", List.of());
    }

    /** The findings, or word that the check passed. */
    static List<Finding> orOk(List<Finding> found, String check, String message) {
        return found.isEmpty() ? List.of(ok(check, message)) : found;
    }

    Finding about(Collection<String> concerned) {
        List<String> sorted = concerned.stream().sorted().distinct().toList();
        return new Finding(severity, check, message + ": " + Spelling.some(sorted, 5), remedy, sorted);
    }

    /** Nothing, when nobody is concerned. */
    Stream<Finding> ifAny(Collection<String> concerned) {
        return concerned.isEmpty() ? Stream.empty() : Stream.of(about(concerned));
    }
}
