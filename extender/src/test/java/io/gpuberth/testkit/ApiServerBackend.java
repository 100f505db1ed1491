package io.gpuberth.testkit;

/** Whatever runs the API server. */
interface ApiServerBackend extends AutoCloseable {
    /** An administrator's kubeconfig, as YAML or JSON. */
    String kubeconfig();

    @Override
    void close();
}
