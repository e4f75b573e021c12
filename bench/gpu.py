"""Times ResNet50 and MobileNetV2 on the CUDA back end, and holds their results to PyTorch's in float64.

It needs a GPU, PyTorch and torchvision, what tools/tflite_writer.py needs, and a build. gpu_peers.py times PyTorch.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import gpu_networks
import numpy as np
import torch
from gpu_peers import BATCHES, NETWORKS, median_ms

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tools"))
import tensorling_ctypes as tensorling  # noqa: E402

TOLERANCES = {"fast": 5e-3, "exact": 2e-5}  # Relative L2 error of the logits.


def first_result_ms(program: Path, file: Path, x: Any, precision: str) -> float:
    """In a new process, so that it includes starting CUDA."""
    np.save(file.with_suffix(".npy"), x)
    words = ["bench", file, "-i", file.with_suffix(".npy"), "--device", "cuda", "--precision", precision, "--runs", "1"]
    report = subprocess.run([program, *map(str, words), "--json"], capture_output=True, check=True).stdout
    return float(json.loads(report)["first_result_ms"])


def measure(file: Path, x: Any, expected: Any, precision: str) -> tuple[float, float, float]:
    """Milliseconds with data on the device and with host copies, and the error."""
    host_x = x.cpu().numpy()
    y = torch.full(expected.shape, torch.nan, device="cuda")
    model = tensorling.Model(file)
    resident, copying = (tensorling.Session(model, device="cuda", precision=precision) for _ in range(2))
    resident.bind_device_memory("input", 0, x.data_ptr(), host_x)
    resident.bind_device_memory("output", 0, y.data_ptr(), y.cpu().numpy())
    copying.bind_input(0, host_x)
    on_device, with_copies = median_ms(resident.invoke), median_ms(copying.invoke)
    if not np.array_equal(y.cpu().numpy(), copying.output(0)):
        sys.exit("two sessions gave different results")
    return on_device, with_copies, float((y - expected).norm() / expected.norm())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/tensorling")
    program = parser.parse_args().program
    subprocess.run([program, "info"], check=True)
    print("| Network | Batch | Precision | On the device, ms | With host copies, ms | First result, ms | Error |")
    accurate = True
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        for name in NETWORKS:
            net = gpu_networks.build(name)
            file = Path(folder) / f"{name}.tflite"
            file.write_bytes(gpu_networks.to_tflite(net))
            for batch in BATCHES:
                x = torch.rand(batch, 224, 224, 3, device="cuda")
                expected = net.cuda().double()(x.permute(0, 3, 1, 2).double())
                for precision, tolerance in TOLERANCES.items():
                    on_device, with_copies, error = measure(file, x, expected, precision)
                    first = first_result_ms(program, file, x.cpu().numpy(), precision)
                    times = f"{on_device:.3f} | {with_copies:.3f} | {first:.0f}"
                    print(f"| {name} | {batch} | {precision} | {times} | {error:.1e} |", flush=True)
                    accurate &= error <= tolerance
    sys.exit(0 if accurate else "an error is beyond its tolerance")


if __name__ == "__main__":
    main()
