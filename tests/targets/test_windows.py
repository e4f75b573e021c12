"""The SDKs for Windows, under Wine."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from tflite_writer import Model, const, fed, out
from unpacked import (
    CLIENTS,
    LIBRARIES,
    TARGET,
    VERSION,
    check_classification,
    check_scores,
    listed_exports,
    output_of,
    run,
    tool,
)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_dll_exports_its_list_and_nothing_else(sdk, library):
    exports = re.findall(r"Name: (\S+)", output_of("llvm-readobj", "--coff-exports", sdk.library(library)))
    assert sorted(exports) == listed_exports(library)


def test_only_system_dlls_are_imported(sdk):
    for binary in sdk.binaries():
        imports = re.findall(r"Name: (\S+)", output_of("llvm-readobj", "--coff-imports", binary))
        assert sorted(imports) == ["KERNEL32.dll", "msvcrt.dll"], binary


def test_binaries_have_a_version_resource(sdk):
    for binary in sdk.binaries():
        assert "VERSIONINFO" in output_of("llvm-readobj", "--coff-resources", binary)
        for key, value in (("FileVersion", VERSION), ("OriginalFilename", binary.name)):
            assert re.search(
                re.escape(key.encode("utf-16-le")) + b"\0+" + re.escape(value.encode("utf-16-le")), binary.read_bytes()
            )


def test_the_property_sheet_names_files_of_the_sdk(sdk):
    sheet = ElementTree.parse(sdk.folder / "tensorling.props")
    libraries = sheet.find(".//{*}AdditionalDependencies").text.split(";")[:-1]
    dlls = sheet.find(".//{*}TensorlingLibrary").get("Include").split(";")
    assert libraries == [f"{name}.lib" for name in dlls]
    assert set(LIBRARIES) <= set(dlls)
    assert all((sdk.folder / "lib" / name).is_file() for name in libraries)


def test_demo_bat(sdk):
    assert "Ankle boot" in run("cmd", "/c", "Z:" + str(sdk.folder / "demo.bat").replace("/", "\\"), stdin=b"\r\n")


def test_a_client_for_the_msvc_abi(sdk, client_options):
    processor, linker_options = ("x86_64", []) if TARGET == "win64" else ("i686", ["/safeseh"])
    Path("stdlib.h").touch()  # The headers include it for their users' sake.
    output_of(
        "clang",
        f"--target={processor}-pc-windows-msvc",
        "-ffreestanding",
        "-I.",
        "-c",
        *client_options,
        "-o",
        "client.obj",
    )
    Path("lib").symlink_to(sdk.folder / "lib")
    libraries = [f"lib/{name}.lib" for name in LIBRARIES]
    output_of(
        "lld-link", "/nodefaultlib", "/entry:main", "/subsystem:console", *linker_options, "client.obj", *libraries
    )
    sdk.deploy()
    run("client.exe")


@pytest.mark.parametrize("flags", ["-O0 -g -D_GLIBCXX_DEBUG", "-O2 -DNDEBUG"], ids=["debug", "release"])
def test_a_mingw_client_with_its_own_allocator(sdk, scores, flags):
    """It uses the compiler's DLLs, as Qt programs do."""
    compiler = tool("CXX_COMPILER")
    options = [f"-I{sdk.folder}/include", f"-L{sdk.folder}/lib", *(f"-l{name}" for name in LIBRARIES)]
    output_of(
        compiler,
        "-std=c++11",
        *flags.split(),
        CLIENTS / "own_allocator.cc",
        *options,
        "-static-libstdc++",
        "-shared-libgcc",
        "-o",
        "client.exe",
    )
    for name in ("libgcc_s_seh-1.dll" if TARGET == "win64" else "libgcc_s_dw2-1.dll", "libwinpthread-1.dll"):
        shutil.copy(output_of(compiler, f"-print-file-name={name}").strip(), ".")
    sdk.deploy()
    check_scores(run("client.exe"), np.tile(scores, 2))


@pytest.mark.parametrize("flags", ["-O0 -g -D_GLIBCXX_DEBUG", "-O2 -DNDEBUG"], ids=["debug", "release"])
def test_caffes_example_runs_on_one_dll(sdk, flags):
    """<windows.h> comes first, as it does in many programs."""
    options = ["-std=c++11", "-include", "windows.h", f"-I{sdk.folder}/include", f"-L{sdk.folder}/lib", "-static"]
    source = sdk.folder / "examples/classification.cc"
    output_of(tool("CXX_COMPILER"), *options, *flags.split(), source, "-l:libcaffe.dll.a", "-o", "example.exe")
    shutil.copy(sdk.library("caffe"), ".")
    check_classification("example.exe")


@pytest.fixture(scope="module")
def host(sdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    output_of(
        tool("C_COMPILER"), "-msse2", f"-I{sdk.folder}/include", CLIENTS / "plugin_host.c", "-o", folder / "host.exe"
    )
    sdk.deploy(folder)
    return folder / "host.exe"


def test_unloading_leaves_nothing_behind(host):
    run(host, "reload", stdin=bytes(host.parent / "model.tflite"))


def test_the_hosts_floating_point_traps_are_masked_and_restored(host):
    """From zeros, this divides by zero in SSE, and takes the sine of infinity, which MinGW does on the x87."""
    model = Model()
    infinite = model.main.add("DIV", [const([1.0]), fed(np.zeros(1 << 18, "float32"))], out("float32"))
    model.main.add("SIN", [infinite], out("float32"))
    Path("traps.tflite").write_bytes(model.serialize())
    run(host, "traps", stdin=b"traps.tflite")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("模型 é/m.tflite", "utf-8"),
        ("modèle/m.tflite", "cp1252"),
        ("Ã©/m.tflite", "cp1252"),
        (("d" * 90 + "/") * 4 + "m", "utf-8"),
    ],
    ids=["utf-8", "ansi", "ansi that is valid utf-8", "long"],
)
def test_paths(sdk, host, name, encoding):
    Path(name).parent.mkdir(parents=True)
    shutil.copy(sdk.model, name)
    run(host, "load", stdin=name.encode(encoding))
    assert "No such file" in run(host, "load", stdin=(name + "x").encode(encoding), status=1)
    assert "saved_model.pb" in run(host, "load", stdin=str(Path(name).parent).encode(encoding), status=1)


def test_wildcards_and_unicode_arguments(sdk):
    Path("图片").mkdir()
    for name in ("b 靴.png", "a.png", "c.txt", ".hidden.png"):
        shutil.copy(sdk.picture, Path("图片", name))
    report = json.dumps(json.loads(run(sdk.cli, "classify", sdk.model, "图片\\*.png", "--json")), ensure_ascii=False)
    assert re.findall(r'图片\\\\([^"]+)', report) == ["a.png", "b 靴.png"]
    assert "图片\\*.jpg" in run(sdk.cli, "classify", sdk.model, "图片\\*.jpg", status=1)


def test_an_output_replaces_a_file_with_a_unicode_name(sdk, scores):
    np.save("输入.npy", np.full((1, 28, 28, 1), 0.5, "float32"))
    Path("输出.npy").write_text("old")
    run(sdk.cli, "run", sdk.model, "--input", "输入.npy", "--output", "输出.npy")
    np.testing.assert_allclose(np.load("输出.npy")[0], scores, atol=1e-5)
    assert len(list(Path().iterdir())) == 2
