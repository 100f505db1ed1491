package io.gpuberth.report;

import io.gpuberth.input.Text;

/** A piece of one line of a terminal. Text from the cluster loses its control characters here. */
public record StyledText(Style style, String text) {
    private static final int MAX_LENGTH = 4_000;

    public enum Style {
        PLAIN(""),
        BOLD("1"),
        FAINT("2"),
        BAD("31"),
        GOOD("32"),
        WARN("33");

        private final String ansiCode;

        Style(String ansiCode) {
            this.ansiCode = ansiCode;
        }

        public StyledText of(String text) {
            return new StyledText(this, text);
        }
    }

    public StyledText {
        text = Text.line(text, MAX_LENGTH);
    }

    public static StyledText plain(String text) {
        return Style.PLAIN.of(text);
    }

    public String render(boolean colour) {
        return colour && style != Style.PLAIN && !text.isEmpty()
                ? "\u001b[" + style.ansiCode + "m" + text + "\u001b[0m"
                : text;
    }
}
