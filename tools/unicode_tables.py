"""Writes src/ops/unicode_tables.inc from the Unicode Character Database (Debian's package unicode-data).

Usage: python3 tools/unicode_tables.py /usr/share/unicode > src/ops/unicode_tables.inc
"""

import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

CODE_POINTS = 0x110000


def records(path: Path) -> list[list[str]]:
    lines = (line.partition("#")[0] for line in path.read_text(encoding="utf-8").splitlines())
    return [[field.strip() for field in line.split(";")] for line in lines if line.strip()]


def array(declaration: str, items: Iterable[str]) -> str:
    body = textwrap.fill(" ".join(f"{item}," for item in items), 120, initial_indent="  ", subsequent_indent="  ")
    return f"constexpr {declaration}[] = {{\n{body}\n}};\n"


def property_tables(name: str, path: Path) -> str:
    values = [""] * CODE_POINTS
    for span, value in records(path):
        first, _, last = span.partition("..")
        for code in range(int(first, 16), int(last or first, 16) + 1):
            values[code] = "" if value == "Cn" else value
    names = sorted(set(values))
    starts = [code for code in range(CODE_POINTS) if code == 0 or values[code] != values[code - 1]]
    runs = (f"0x{code << 8 | names.index(values[code]):X}" for code in starts)
    return array(f"std::string_view k{name}Names", (f'"{n}"' for n in names)) + array(f"uint32_t k{name}Runs", runs)


def case_table(name: str, characters: list[list[str]], column: int) -> str:
    runs: list[list[int]] = []
    for code, mapped in ((int(fields[0], 16), int(fields[column], 16)) for fields in characters if fields[column]):
        first, last, step, shift = runs[-1] if runs else [0, 0, 0, 0]
        if mapped - code == shift and (code - last == step or (first == last and code - last == 2)):
            runs[-1] = [first, code, code - last, shift]
        else:
            runs.append([code, code, 1, mapped - code])
    return array(f"CaseRun k{name}Runs", ("{{0x{:X},0x{:X},{},{}}}".format(*run) for run in runs))


def long_capitals(path: Path) -> str:
    rows = [[fields[0], *fields[3].split()] for fields in records(path) if not fields[4] and " " in fields[3]]
    items = ("{" + ",".join(f"0x{code}" for code in row) + "}" for row in sorted(rows))
    return array("std::array<char16_t, 4> kLongCapitals", items)


def main(folder: Path) -> None:
    characters = records(folder / "UnicodeData.txt")
    version = (folder / "Scripts.txt").read_text(encoding="utf-8").split("-")[1].partition(".txt")[0]
    print(f"// Made by tools/unicode_tables.py from Unicode {version}. Only unicode.cc includes it, and explains it.")
    print(property_tables("Category", folder / "extracted/DerivedGeneralCategory.txt"))
    print(property_tables("Script", folder / "Scripts.txt"))
    print(case_table("Upper", characters, 12))
    print(case_table("Lower", characters, 13))
    print(long_capitals(folder / "SpecialCasing.txt"), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
