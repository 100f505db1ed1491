package io.gpuberth.testkit;

/** What a container really got of one device. Memory is in the plugin's unit, and 0 where it counts none. */
public record GivenDevice(String device, Amount amount, Amount capacity) {
    public record Amount(long slots, long memory, long cores) {
        static final Amount NONE = new Amount(0, 0, 0);

        public Amount plus(Amount other) {
            return new Amount(slots + other.slots, memory + other.memory, cores + other.cores);
        }

        Amount max(Amount other) {
            return new Amount(
                    Math.max(slots, other.slots), Math.max(memory, other.memory), Math.max(cores, other.cores));
        }

        public boolean exceeds(Amount limit) {
            return slots > limit.slots || memory > limit.memory || cores > limit.cores;
        }
    }
}
