"""The source archive."""

import re
from pathlib import Path

from unpacked import output_of


def test_it_builds_with_nothing_downloaded(sdk):
    # Without optimisation, which halves the time. OFF stands for a program that is not installed.
    absent = [f"-DTENSORLING_{program}=OFF" for program in ("APT", "MICROMAMBA", "NVCC")]
    options = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON"]
    options += ["-DTENSORLING_PRECOMPILE=ON", "-DTENSORLING_UNITY=ON"]
    log = output_of(
        "cmake", "-G", "Ninja", "-S", sdk.folder, *absent, *options, TENSORLING_DEPS_DIR=f"{sdk.folder}/.deps"
    )
    assert "Getting" not in log
    cache = Path("CMakeCache.txt").read_text()
    places = re.findall(r"^[A-Z0-9]+_(?:INCLUDE|SOURCE)_DIR:PATH=(.*)", cache, re.MULTILINE)
    assert len(places) >= 11
    assert all(Path(place).is_relative_to(sdk.folder / ".deps") for place in places), places

    output_of("cmake", "--build", ".", timeout=1500)
    assert "Ankle boot" in output_of("bin/tensorling", "classify", sdk.model, sdk.picture, "--top", 1)
