package io.gpuberth.input;

/** Something that Berth was given cannot be used. The message names the object and the cause, for a person. */
public final class BadInput extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BadInput(String message) {
        super(message, null, false, false);
    }

    /** The same fault, with what it was found in put first. */
    public BadInput in(String where) {
        return new BadInput(where + ": " + getMessage());
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
