package io.gpuberth.cli;

import io.fabric8.kubernetes.client.Config;
import io.gpuberth.cluster.kube.KubeConfigs;
import io.gpuberth.settings.Catalog;
import io.gpuberth.settings.Settings;
import io.gpuberth.vendor.Vendor;
import io.gpuberth.vendor.Vendors;
import io.gpuberth.vendor.amd.Amd;
import io.gpuberth.vendor.gpushare.GpuShare;
import io.gpuberth.vendor.hami.Declarations;
import java.util.ArrayList;
import java.util.List;

/** Turns settings into the parts that commands share. */
final class Setup {
    private Setup() {}

    static Vendors vendors(Settings settings) {
        List<Vendor> all = new ArrayList<>(Declarations.vendors(settings.section(Catalog.VENDORS)));
        all.add(new GpuShare());
        all.add(amd(settings));
        return new Vendors(all);
    }

    static Amd amd(Settings settings) {
        return new Amd(settings.section(Catalog.AMD_MODELS), settings.find(Catalog.AMD_PROFILES));
    }

    static Config credentials(Settings settings) {
        return KubeConfigs.load(
                settings.find(Catalog.KUBECONFIG).orElse(null),
                settings.find(Catalog.CONTEXT).orElse(null));
    }
}
