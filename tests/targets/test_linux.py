"""The SDKs for Linux. Programs run on glibc 2.28 itself, and for x86-64 on a Core 2, which has no AVX."""

import re

import pytest
from unpacked import LIBRARIES, TARGET, listed_exports, output_of, run, tool


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_exports_its_list_and_nothing_else(sdk, library):
    symbols = output_of(tool("NM"), "--dynamic", "--defined-only", sdk.library(library))
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == listed_exports(library)


def test_only_glibc_2_28_is_needed(sdk):
    for binary in sdk.binaries():
        headers = output_of(tool("OBJDUMP"), "--private-headers", binary)
        needed = set(re.findall(r"NEEDED\s+(lib\S+)\.so", headers))
        assert {"libc"} <= needed <= {"libc", "libm", "libdl", "libpthread", "librt"}, binary
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28, binary
        assert not re.search("RPATH|RUNPATH", headers), binary


PROCESSORS = {
    "linux": [("Conroe", "sse2"), ("SandyBridge", "sse2"), ("Haswell", "avx2")],
    "aarch64": [("cortex-a53", "neon"), ("cortex-a76", "neon_dot")],
}


@pytest.mark.parametrize(("processor", "kernels"), PROCESSORS[TARGET])
def test_the_kernels_suit_the_processor(sdk, processor, kernels):
    assert re.search(rf"\b{kernels}\b", run(sdk.cli, "info", QEMU_CPU=processor))
    assert "Ankle boot" in run(sdk.cli, "classify", sdk.model, sdk.picture, "--top", 1, QEMU_CPU=processor)


def test_the_tflite_library_runs_on_the_oldest_processor(sdk, client_options):
    sdk.deploy()
    output_of(tool("C_COMPILER"), *client_options, "-L.", "-ltensorflowlite_c", "-ltensorling", "-o", "client")
    run("./client", QEMU_CPU=PROCESSORS[TARGET][0][0], LD_LIBRARY_PATH=".")


@pytest.mark.skipif(TARGET != "linux", reason="the script starts the program without an emulator")
def test_the_demo(sdk):
    assert "Ankle boot" in output_of(sdk.folder / "demo.sh")
