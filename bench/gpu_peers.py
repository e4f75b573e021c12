"""Times PyTorch on a GPU, with float32 tensors, TF32 products and data on the device: the bar for gpu.py."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torchvision

NETWORKS = ("resnet50", "mobilenet_v2")
BATCHES = (1, 32)


def median_ms(run: Callable[[], object]) -> float:
    """By the wall clock, so with the launch and the wait."""
    times = []
    for _ in range(120):
        torch.cuda.synchronize()
        start = time.perf_counter()
        run()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[20:])


def graphed(net: Any, x: Any) -> Any:
    for _ in range(3):
        net(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        net(x)
    return graph.replay


def main() -> None:
    torch.backends.cudnn.benchmark = torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = True
    print(torch.cuda.get_device_name(), torch.__version__, "cuDNN", torch.backends.cudnn.version())
    with torch.no_grad():
        for name in NETWORKS:
            for batch in BATCHES:
                net = getattr(torchvision.models, name)().eval().cuda().to(memory_format=torch.channels_last)
                x = torch.rand(batch, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
                eager, graph = median_ms(partial(net, x)), median_ms(graphed(net, x))
                compiled = median_ms(graphed(torch.compile(net, dynamic=False, options={"freezing": True}), x))
                times = f"eager {eager:.3f} ms, CUDA graph {graph:.3f}, compiled {compiled:.3f}"
                print(f"{name} batch {batch}: {times}", flush=True)


if __name__ == "__main__":
    main()
