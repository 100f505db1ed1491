package io.gpuberth.report.simulate;

import java.util.List;
import java.util.function.Function;

/** Opens this package's readers to the fuzzer. */
public final class TraceReaders {
    public static final List<Function<String, List<?>>> ALL = List.of(CsvTrace::nodes, CsvTrace::pods);

    private TraceReaders() {}
}
