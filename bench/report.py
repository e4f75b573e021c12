"""The race's rows, as lines and as means for each class of models.

python report.py ROWS.json... prints the tables of docs/performance.md from what race.py --json wrote, and redraws its
chart.
"""

import json
import math
import statistics
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cases import CAFFE, TENSORFLOW, TFLITE
from engines import OURS, REPLACED

US = OURS[0]
RESOLUTION = 2e-4  # Milliseconds. Less than this is lost in the cost of the call.


@dataclass
class Row:
    model: str
    format: str
    threads: int
    large: bool = False
    quantised: bool = False
    file_bytes: int = 0
    floor: float = 0
    milliseconds: dict[str, float] = field(default_factory=dict)
    first: dict[str, float] = field(default_factory=dict)  # From load to first result.
    memory: dict[str, float] = field(default_factory=dict)  # Megabytes.
    notes: dict[str, str] = field(default_factory=dict)

    def best_peer(self) -> str | None:
        return min(
            (name for name in self.milliseconds if name not in OURS), key=self.milliseconds.__getitem__, default=None
        )

    def ratio(self, peer: str | None, figure: str = "milliseconds", ours: str = US) -> float | None:
        """The peer's figure over ours."""
        figures: dict[str, float] = getattr(self, figure)
        both = [figures.get(name or "", 0) for name in (peer, ours)]
        return both[0] / both[1] if min(both) > RESOLUTION else None

    def load_ratio(self) -> float | None:
        return min(filter(None, (self.ratio(name, "first") for name in self.first if name not in OURS)), default=None)


CLASSES: dict[str, Callable[[Row], bool]] = {
    "Quantised models": lambda row: row.quantised,
    "Float TFLite models": lambda row: not row.quantised and not row.large and row.format == TFLITE,
    "Float TensorFlow models": lambda row: not row.quantised and not row.large and row.format == TENSORFLOW,
    "Caffe models": lambda row: not row.large and row.format == CAFFE,
    "Large float networks": lambda row: not row.quantised and row.large,
}


def mean(ratios: Iterable[float | None]) -> str:
    found = [ratio for ratio in ratios if ratio]
    return f"{statistics.geometric_mean(found):.2f}" if found else "-"


def line(row: Row) -> str:
    times = "  ".join(f"{name} {taken:.4g}" for name, taken in row.milliseconds.items())
    notes = "".join(f"  [{name} {note}]" for name, note in row.notes.items())
    best = row.best_peer()
    memory = f"{row.memory.get(US, 0):.0f}/{row.memory.get(best or '', 0):.0f} MB"
    figures = (
        f"{mean([row.ratio(best)]):>5}x  load {mean([row.load_ratio()]):>5}x  {memory:>11}  floor {row.floor:<8.3g}"
    )
    return f"{row.format + '/' + row.model:36}{figures} {times}{notes}"


def summary(rows: list[Row], pinned: str | None = None) -> str:
    """Geometric means of the peer's time over ours, for each thread count. `pinned` is the only peer that counts."""
    counts = sorted({row.threads for row in rows})

    def means(chosen: list[Row], ratio: Callable[[Row], float | None]) -> str:
        return " / ".join(mean(ratio(row) for row in chosen if row.threads == count) for count in counts)

    threads = " / ".join(map(str, counts))
    lines = [
        f"| Speed-up, {threads} threads | Models | Over {pinned or 'the fastest peer'} | Over the library replaced |",
        "|---|---|---|---|",
    ]
    for title, belongs in (*CLASSES.items(), ("All", lambda _: True)):
        chosen = [row for row in rows if belongs(row)]
        if chosen:
            best = means(chosen, lambda row: row.ratio(pinned or row.best_peer()))
            replaced = means(chosen, lambda row: row.ratio(REPLACED[row.format]))
            lines.append(f"| {title} | {len(chosen) // len(counts)} | {best} | {replaced} |")
    for title, chosen in (
        ("under", [row for row in rows if row.file_bytes < 50e6]),
        ("over", [row for row in rows if row.file_bytes >= 50e6]),
    ):
        if chosen:
            best = means(chosen, Row.load_ratio)
            replaced = means(chosen, lambda row: row.ratio(REPLACED[row.format], "first"))
            lines.append(
                f"| Load to first result, {title} 50 MB | {len(chosen) // len(counts)} | {best} | {replaced} |"
            )
    return "\n".join(lines)


def table(rows: list[Row]) -> str:
    lines = ["| Model | Tensorling | Floor | Library replaced | Fastest peer | Speed-up |", "|---|---|---|---|---|---|"]
    for format_, model in dict.fromkeys((row.format, row.model) for row in rows):
        own = [row for row in rows if (row.format, row.model) == (format_, model)]

        def times(name_of: Callable[[Row], str | None], own: list[Row] = own) -> str:
            taken = (row.milliseconds.get(name_of(row) or "") for row in own)
            return " / ".join(f"{x:.3g}" if x else "-" for x in taken)

        peers = " / ".join(dict.fromkeys(row.best_peer() or "none" for row in own))
        ratios = " / ".join(mean([row.ratio(row.best_peer())]) for row in own)
        cells = (
            times(lambda _: US),
            f"{own[0].floor:.2g}",
            times(lambda row: REPLACED[row.format]),
            f"{times(Row.best_peer)} {peers}",
        )
        lines.append(f"| {format_}/{model} | {' | '.join(cells)} | {ratios} |")
    return "\n".join(lines)


def chart(rows: list[Row]) -> str:
    """An SVG with a dot for each model, in its class's band, at its speed-up over the fastest peer on one thread."""
    height = 40 * len(CLASSES) + 50

    def x(ratio: float) -> str:
        return f"{290 + 110 * math.log2(min(max(ratio, 0.6), 16)):.0f}"

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="750" height="{height}" style="font:14px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="{height - 12}">Speed-up over the fastest peer</text>',
    ]
    for tick in (1, 2, 4, 8, 16):
        parts.append(f'<path d="M{x(tick)} 10V{height - 32}" stroke="{"#333" if tick == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{x(tick)}" y="{height - 12}" text-anchor="middle">{tick}x</text>')
    for band, (title, belongs) in enumerate(CLASSES.items()):
        parts.append(f'<text x="10" y="{40 * band + 38}">{title}</text>')
        ratios = sorted(filter(None, (row.ratio(row.best_peer()) for row in rows if belongs(row) and row.threads == 1)))
        for i, ratio in enumerate(ratios):
            parts.append(f'<circle cx="{x(ratio)}" cy="{40 * band + 25 + i % 3 * 8}" r="4" fill="#1f6fb2"/>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    loaded = [Row(**fields) for name in sys.argv[1:] for fields in json.loads(Path(name).read_text())]
    print(summary(loaded), table(loaded), sep="\n\n")
    (Path(__file__).resolve().parents[1] / "docs/performance.svg").write_text(chart(loaded))
