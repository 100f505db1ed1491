package io.gpuberth.device;

/**
 * Something optional that a vendor can do. Each kind is an interface of one method, declared in the package that calls
 * it, and found with {@link Vendors#hooks} or {@link Vendor#hook}. docs/adding-a-vendor.md lists them.
 */
public interface Hook {}
