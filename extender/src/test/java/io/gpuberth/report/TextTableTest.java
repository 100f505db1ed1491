package io.gpuberth.report;

import static io.gpuberth.report.StyledText.Style.BAD;
import static io.gpuberth.report.StyledText.plain;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TextTableTest {
    @Test
    void padsColumnsAndLeavesOutEmptyOnes() {
        TextTable table = TextTable.plain(List.of(List.of("a", "", "1", "x"), List.of("long\n", "", "100")));

        assertThat(table.lines("> ", false)).containsExactly("> a      1    x", "> long   100");
        assertThat(table.rightAlignedFrom(1).lines("", false)).containsExactly("a        1  x", "long   100");
    }

    @Test
    void colourTakesNoWidth() {
        TextTable table = new TextTable(List.of(List.of(BAD.of("a"), plain("b")), List.of(plain("aa"), plain("b"))));

        assertThat(table.lines("", true)).containsExactly("\u001b[31ma\u001b[0m   b", "aa  b");
    }
}
