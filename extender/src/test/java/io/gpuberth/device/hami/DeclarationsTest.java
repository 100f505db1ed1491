package io.gpuberth.device.hami;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuberth.device.ManagedResource;
import io.gpuberth.device.Vendor;
import io.gpuberth.device.Vendors;
import io.gpuberth.input.BadInput;
import io.gpuberth.input.YamlFile;
import io.gpuberth.model.Ask;
import io.gpuberth.model.Lifetime;
import io.gpuberth.testkit.Keys;
import io.gpuberth.testkit.PodFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeclarationsTest {
    private static final String ACME =
            "name: acme, register: hami.io/node-acme-register, key: acme, type: Acme, count: acme.example/npu";

    @Test
    void shipsFourVendors() {
        assertThat(HamiFixtures.VENDORS.all())
                .extracting(Vendor::name)
                .containsExactly("biren", "nvidia", "hygon", "vastai");
    }

    @Test
    void aShippedNameChangesOnlyTheFieldsGiven() {
        Vendors vendors = vendors("[{name: nvidia, count: nvidia.com/vgpu, default-cores: 10, priority: null}]");

        assertThat(vendors.of("nvidia.com/vgpu").resources())
                .extracting(ManagedResource::name)
                .containsExactly(
                        "nvidia.com/vgpu",
                        "nvidia.com/gpumem",
                        "nvidia.com/gpumem-percentage",
                        "nvidia.com/gpucores",
                        "nvidia.com/gpu.shared");
        assertThat(vendors.pod(PodFixture.pod("p", "nvidia.com/vgpu", 1)
                                .limit(Keys.NVIDIA_MEMORY, 5)
                                .build())
                        .demand()
                        .needs()
                        .get(0)
                        .asks())
                .containsExactly(new Ask("main", Lifetime.APP, 1, 5, 0, 10));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            [{name: nvidia, count: nvidia.com/gpu.shared}]    | nvidia
            [{name: nvidia, replicas: nvidia.com/gpu.shared}] | nvidia
            [{name: hygon, count: nvidia.com/gpu.shared}]     | hygon
            """)
    void anOperatorMayUseTheShippedNameOfReplicas(String declared, String owner) {
        Vendor vendor = vendors(declared).of("nvidia.com/gpu.shared");

        assertThat(vendor.name()).isEqualTo(owner);
        assertThat(vendor.resources()).extracting(ManagedResource::name).containsOnlyOnce("nvidia.com/gpu.shared");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {name: acme}                                     | vendors:         | expected a list
            [acme]                                           | vendors[0]:      | expected a mapping
            [{key: a}]                                       | vendors[0]: name | missing
            [{ACME}, {name: Big}]                            | vendors[1]: name | is not a lower-case word
            [{ACME}, {ACME}]                                 | vendors: acme    | declared twice
            [{name: acme}]                                   | vendors acme: register      | missing
            [{name: hygon, count: dcu}]                      | vendors hygon: count        | is not a name with a domain
            [{name: hygon, type: 'a,b'}]                     | vendors hygon: type         | is not a word
            [{name: hygon, key: vgpu}]                       | vendors hygon: key          | belongs to nvidia
            [{name: hygon, register: hami.io/node-biren-register}] | vendors hygon: register | belongs to biren
            [{ACME, memroy: acme.example/mem}]               | vendors acme: unknown field | memroy
            [{ACME, memory: [a]}]                            | vendors acme: memory        | is not a name with a domain
            [{ACME, memory: acme.example/npu}]               | vendors acme: memory        | is already its count
            [{ACME, cores: nvidia.com/gpucores}]             | vendors acme: cores         | belongs to nvidia
            [{ACME, default-cores: 101}]                     | vendors acme: default-cores | from 0 to 100
            [{ACME, default-cores: 50}]                      | vendors acme: cores         | missing
            [{ACME, default-memory: 50}]                     | vendors acme: memory        | missing
            [{ACME, memory-factor: 2}]                       | vendors acme: memory        | missing
            [{name: nvidia, default-memory: 4Gi}]            | vendors nvidia: default-memory | not a whole number
            [{name: nvidia, memory-factor: 4096}]            | vendors nvidia: memory-factor  | to 2048
            [{ACME, replicas: nvidia.com/gpumem}]            | vendors acme: replicas      | belongs to nvidia
            [{ACME, quirks: [fast]}]                         | vendors acme: quirks        | is not one of dies,
            [{ACME, splits: {1: acme.example/one}}]          | vendors acme: splits        | from 2 to 99
            [{ACME, splits: {2: half}}]                      | vendors acme: splits: 2     | is not a name with a domain
            [{name: biren, memory: birentech.com/mem}]       | vendors biren: splits       | cannot be combined
            """)
    void aFaultNamesItsField(String declared, String where, String what) {
        assertThatThrownBy(() -> vendors(declared.replace("ACME", ACME)))
                .isInstanceOf(BadInput.class)
                .hasMessageStartingWith(where)
                .hasMessageContaining(what);
    }

    private static Vendors vendors(String yaml) {
        return new Vendors(Declarations.vendors(YamlFile.parse(yaml).get(0)));
    }
}
