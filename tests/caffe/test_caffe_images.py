import math

import numpy as np
import pytest
from caffe_harness import check, layer
from samples import F32, random, rng

LOWEST = np.finfo(F32).min


def pool(x, kind, kernel, stride, pad, rounding=math.ceil):
    """Gives the results, and the pixel of each first maximum."""
    spans = []
    for n, k, s, p in zip(x.shape[2:], kernel, stride, pad, strict=True):
        count = rounding((n + 2 * p - k) / s) + 1
        count -= any(pad) and (count - 1) * s >= n + p
        spans.append([range(i * s - p, min(i * s - p + k, n + p)) for i in range(count)])
    y = np.zeros((*x.shape[:2], *map(len, spans)))
    mask = y - 1
    for i, j in np.ndindex(*y.shape[2:]):
        rows, columns = spans[0][i], spans[1][j]
        pixels = [r * x.shape[3] + c for r in rows for c in columns if 0 <= r < x.shape[2] and 0 <= c < x.shape[3]]
        under = x.reshape(*x.shape[:2], -1)[..., pixels]
        y[..., i, j] = under.max(-1, initial=LOWEST) if kind == "MAX" else under.sum(-1) / len(rows) / len(columns)
        if pixels:
            mask[..., i, j] = np.array(pixels)[under.argmax(-1)]
    return y, mask


def pooling(kind, kernel, stride, pad, more=""):
    sizes = {"kernel": kernel, "stride": stride, "pad": pad}
    pairs = " ".join(f"{name}_h: {size[0]} {name}_w: {size[1]}" for name, size in sizes.items())
    return f"pooling_param {{ pool: {kind} {pairs} {more} }}"


@pytest.mark.parametrize("kind", ["MAX", "AVE"])
@pytest.mark.parametrize("case", range(20))
def test_pooling(kind, case):
    kernel = rng.integers(1, 6, 2)
    stride = rng.integers(1, kernel + (3 if kind == "MAX" else 1))
    pad = rng.integers(0, kernel) * (case % 2)
    x = random(F32, [2, 3, *rng.integers(np.maximum(kernel - stride + 1, 1), 10)])
    window = kind, kernel, stride, pad
    if kind == "MAX":  # With ties.
        check(layer("Pooling", pooling(*window), tops="y mask"), lambda x: pool(x, *window), "y mask", x=x.round(1))
    check(layer("Pooling", pooling(*window)), lambda x: pool(x, *window)[0], x=x)


@pytest.mark.parametrize("kind", ["MAX", "AVE"])
@pytest.mark.parametrize("mode", ["round_mode: FLOOR", "ceil_mode: false"])
def test_pooling_rounds_down(kind, mode):
    window = kind, (3, 3), (2, 2), (1, 0)
    layers = layer("Pooling", pooling(*window, mode))
    check(layers, lambda x: pool(x, *window, math.floor)[0], in_caffe=False, x=random(F32, [1, 3, 8, 8]))


@pytest.mark.parametrize(
    "settings",
    [
        "kernel_size: 3 stride: 2",
        "pool: AVE kernel_size: 3 stride: 2 pad: 1",
        "pool: MAX global_pooling: true",
        "pool: AVE global_pooling: true",
    ],
)
def test_usual_poolings(settings):
    check(layer("Pooling", f"pooling_param {{ {settings} }}"), x=random(F32, [2, 19, 8, 11]))


@pytest.mark.parametrize("kind", ["MAX", "AVE"])
@pytest.mark.parametrize("height", [1, 3])
def test_spp(kind, height):
    def definition(x):
        levels = []
        for bins in 2 ** np.arange(height):
            kernel = -(-np.array(x.shape[2:]) // bins)
            levels.append(pool(x, kind, kernel, kernel, (kernel * bins - x.shape[2:] + 1) // 2)[0])
        return np.concatenate([level.reshape(2, -1) for level in levels], 1) if height > 1 else levels[0]

    layers = layer("SPP", f"spp_param {{ pyramid_height: {height} pool: {kind} }}")
    check(layers, definition, x=random(F32, [2, 3, 13, 10]))


@pytest.mark.parametrize("region", ["ACROSS_CHANNELS", "WITHIN_CHANNEL"])
@pytest.mark.parametrize(("size", "beta"), [(5, 0.75), (3, 0.6), (1, 0.5)])
def test_lrn(region, size, beta):
    def definition(x):
        if region == "WITHIN_CHANNEL":
            return x * (1 + 0.5 * pool(x * x, "AVE", [size] * 2, [1, 1], [size // 2] * 2)[0]) ** -beta
        sums = [(x * x)[:, max(c - size // 2, 0) : c + size // 2 + 1].sum(1) for c in range(x.shape[1])]
        return x * (2 + 0.5 / size * np.stack(sums, 1)) ** -beta

    settings = f"lrn_param {{ local_size: {size} alpha: 0.5 beta: {beta} k: 2 norm_region: {region} }}"
    check(layer("LRN", settings), definition, x=random(F32, [2, 7, 4, 6], -3, 3))


@pytest.mark.parametrize("scale", [2, 3])
def test_upsample(scale):
    layers = layer("Upsample", f"upsample_param {{ scale: {scale} }}")
    check(layers, lambda x: x.repeat(scale, 2).repeat(scale, 3), in_caffe=False, x=random(F32, [2, 3, 41, 5]))


@pytest.mark.parametrize("settings", ["scale: 2 pad_out_w: true", "upsample_h: 6 upsample_w: 7"])
def test_upsample_undoes_a_pooling(settings):
    def definition(x):
        most = pool(x, "MAX", (2, 2), (2, 2), (0, 0))[0].repeat(2, 2).repeat(2, 3)[..., :7]
        return np.where(x == most, x, 0)

    layers = layer("Pooling", "pooling_param { kernel_size: 2 stride: 2 }", tops="most mask")
    layers += layer("Upsample", f"upsample_param {{ {settings} }}", "most mask")
    check(layers, definition, in_caffe=False, x=random(F32, [2, 3, 6, 7]))


def stretch(x, *sizes):
    for axis, size in enumerate(sizes, 2):
        places = np.linspace(0, x.shape[axis] - 1, size)
        x = np.apply_along_axis(lambda line, places=places: np.interp(places, range(len(line)), line), axis, x)
    return x


@pytest.mark.parametrize(
    ("settings", "definition"),
    [
        ("height: 9 width: 4", lambda x: stretch(x, 9, 4)),
        ("zoom_factor: 3", lambda x: stretch(x, 13, 22)),
        ("shrink_factor: 2", lambda x: stretch(x, 3, 4)),
        ("shrink_factor: 2 zoom_factor: 4", lambda x: stretch(x, 9, 13)),
        ("zoom_factor: 2 pad_beg: -1 pad_end: -2", lambda x: stretch(x[..., 1:-2, 1:-2], 3, 9)),
    ],
)
def test_interp(settings, definition):
    check(layer("Interp", f"interp_param {{ {settings} }}"), definition, in_caffe=False, x=random(F32, [2, 3, 5, 8]))


def test_interp_to_the_size_of_a_second_bottom():
    inputs = {"x": random(F32, [1, 3, 5, 8]), "like": random(F32, [1, 1, 7, 3])}
    check(layer("Interp", "", "x like"), lambda x, _: stretch(x, 7, 3), in_caffe=False, **inputs)
