package io.gpuberth.device.amd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.input.BadInput;
import io.gpuberth.model.amd.Run;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunRecordTest {
    @Test
    void absentNullAndUnknownFieldsDoNoHarm() {
        assertThat(RunRecord.read(record("\"note\": null, \"asked\": null, \"later\": [1]")))
                .isEqualTo(new Run(
                        "", Run.Origin.COMMAND, "", 0, false, Run.Step.DONE, Instant.EPOCH, Run.Marks.NONE, ""));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            "version": 2, "gpus": [] | its version is 2
            "gpus": "8"              | gpus has a value of the wrong type
            "gpus": 1.5              | gpus has a value of the wrong type
            "gpus": 99999999999      | gpus has a value of the wrong type
            "gpus": -1               | out of range
            "asked": "perhaps"       | asked has a value of the wrong type
            "profile": {}            | profile has a value of the wrong type
            "step": "resting"        | step "resting" is unknown
            "taintAdded": "noon"     | taintAdded "noon" is not a time
            """)
    void aDamagedFieldIsNamed(String fields, String words) {
        assertThatThrownBy(() -> RunRecord.read(record(fields)))
                .isInstanceOf(BadInput.class)
                .hasMessageContaining(words);
    }

    /** Of two fields with one name, the later counts. */
    private static String record(String fields) {
        return """
                {"version": 1, "origin": "command", "step": "done", "since": "1970-01-01T00:00:00Z", %s}""".formatted(fields);
    }
}
