"""The files of a folder are compiled in batches, where a name that is private to one is seen by the next."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UNBATCHED = {"simd", "dot", "cuda"}
FOLDERS = sorted(
    {file.parent for file in ROOT.glob("src/**/*.cc") if file.parent.name not in UNBATCHED} | {ROOT / "cli"}
)
TYPE = r"(?:struct|class|enum class|enum|using) (?!enum|namespace)(\w+)\b(?!::)"
FUNCTION_OR_VARIABLE = (
    r"(?!template|static_assert|using|namespace)[A-Za-z\[][^(=\n]*?[ &*](\w+)(?:\(|\[\w*\] =| =|\{|;)"
)


def declarations(text):
    """Maps each name that is declared outside any class or function to its line."""
    return {
        match[1] or match[2]: match[0] for match in re.finditer(rf"^(?:{TYPE}|{FUNCTION_OR_VARIABLE}).*", text, re.M)
    }


def included(file, found):
    for name in re.findall(r'^#include "(.+)"', file.read_text(), re.M):
        for header in (ROOT / "src" / name, ROOT / name):
            if header.is_file() and header not in found:
                found.add(header)
                included(header, found)
    return found


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: str(folder.relative_to(ROOT)))
def test_a_private_name_hides_nothing_from_its_neighbours(folder):
    """Two functions of one name may compile as overloads, and a call may then reach the wrong one."""
    alone = re.findall(
        r"[\w/]+\.cc", "".join(re.findall(r"tensorling_batch\([^)]*", (ROOT / "src/CMakeLists.txt").read_text()))
    )
    files = [file for file in folder.glob("*.cc") if not any(file.match(name) for name in alone)]
    meanings = defaultdict(dict)
    for file in files:
        private = "".join(re.findall(r"^namespace \{$.*?^\}  // namespace$", file.read_text(), re.M | re.S))
        for name, line in declarations(private).items():
            meanings[name][line if line.startswith("using") else file] = file.name
    for header in {header for file in files for header in included(file, set())}:
        for name in declarations(header.read_text()).keys() & meanings.keys():
            if any(
                re.search(rf"(?<![\w.:>]){name}\b", file.read_text())
                for file in files
                if file.name not in meanings[name].values()
            ):
                meanings[name][header] = header.name
    assert not [f"{name}: {sorted(places.values())}" for name, places in meanings.items() if len(places) > 1]
