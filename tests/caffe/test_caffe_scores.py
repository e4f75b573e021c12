import numpy as np
import pytest
from caffe_harness import check, layer
from samples import F32, random, rng

SHAPE = [3, 5, 2, 4]
REDUCTIONS = {"SUM": np.sum, "MEAN": np.mean, "ASUM": lambda x, a: abs(x).sum(a), "SUMSQ": lambda x, a: (x * x).sum(a)}


@pytest.mark.parametrize("operation", REDUCTIONS)
@pytest.mark.parametrize("axis", [0, 2, -1])
def test_reduction(operation, axis):
    layers = layer("Reduction", f"reduction_param {{ operation: {operation} axis: {axis} coeff: 2 }}")
    check(layers, lambda x: 2 * REDUCTIONS[operation](x, tuple(range(axis % 4, 4))), x=random(F32, SHAPE, -1, 2))


@pytest.mark.parametrize("axis", [None, 1, -1])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("values", [False, True])
def test_argmax_picks_the_last_of_equals(axis, count, values):
    def definition(x):
        scores, at = (x.reshape(3, 1, -1, 1), 2) if axis is None else (x, axis)
        indices = np.flip(scores.argsort(at, stable=True), at).take(range(count), at)
        best = np.take_along_axis(scores, indices, at)
        return indices if not values else np.concatenate([indices, best], 1) if axis is None else best

    settings = f"top_k: {count} out_max_val: {int(values)} {'' if axis is None else f'axis: {axis}'}"
    check(layer("ArgMax", f"argmax_param {{ {settings} }}"), definition, x=rng.integers(0, 4, SHAPE).astype(F32))


def labelled():
    return {"x": random(F32, SHAPE, -3, 3), "labels": rng.integers(0, 5, [3, 1, 2, 4]).astype(F32)}


@pytest.mark.parametrize(
    ("settings", "divisor"),
    [("", None), ("normalization: FULL", 24), ("normalization: NONE", 1), ("normalize: false", 3)],
)
def test_softmax_with_loss(settings, divisor):
    def definition(x, labels):
        chances = np.exp(x) / np.exp(x).sum(1, keepdims=True)
        losses = -np.log(np.take_along_axis(chances, labels.astype(int), 1))[labels != 2]
        return losses.sum() / (divisor or losses.size), chances

    settings = f"loss_param {{ ignore_label: 2 {settings} }}"
    check(layer("SoftmaxWithLoss", settings, "x labels"), lambda *inputs: definition(*inputs)[0], **labelled())
    layers = layer("SoftmaxWithLoss", settings, "x labels", "y chances")
    check(layers, definition, "y chances", in_caffe=False, **labelled())


def test_euclidean_loss():
    inputs = {name: random(F32, SHAPE) for name in "ab"}
    check(layer("EuclideanLoss", "", "a b"), lambda a, b: ((a - b) ** 2).sum() / 6, **inputs)


@pytest.mark.parametrize("count", [1, 3])
def test_accuracy(count):
    def definition(x, labels):
        hits = (x >= np.take_along_axis(x, labels.astype(int), 1)).sum(1, keepdims=True) <= count
        return hits[labels != 2].mean(), [hits[labels == c].mean() if c != 2 and c in labels else 0 for c in range(5)]

    layers = layer("Accuracy", f"accuracy_param {{ top_k: {count} ignore_label: 2 }}", "x labels", "y each")
    check(layers, definition, "y each", **labelled())


@pytest.mark.parametrize(
    "settings",
    [
        "min_size: 10 variance: 0.1 clip: false",
        "min_size: 10 max_size: 30 aspect_ratio: [2, 3] flip: true clip: true variance: [0.1, 0.1, 0.2, 0.2]",
        "min_size: [8, 16] max_size: [12, 20] aspect_ratio: 2 flip: false step: 8 offset: 0 variance: 1 clip: false",
        "min_size: 10 step_h: 7 step_w: 9 variance: 0.1 clip: false",
    ],
)
def test_prior_box(settings):
    layers = layer("PriorBox", f"prior_box_param {{ {settings} }}", "x image")
    check(layers, in_caffe=False, x=random(F32, [1, 2, 3, 5]), image=random(F32, [1, 3, 24, 45]))


def detect(offsets, scores, priors, coding, shared, in_target, top_k, eta, keep):
    corners, variances = priors.reshape(2, -1, 1, 4)
    offsets = offsets.reshape(len(offsets), len(corners), -1, 4) * (1 if in_target else variances)
    sizes = corners[..., 2:] - corners[..., :2]
    boxes = corners + offsets * (np.tile(sizes, 2) if coding == "CORNER_SIZE" else 1)
    if coding == "CENTER_SIZE":
        centres, halves = corners[..., :2] + sizes * (0.5 + offsets[..., :2]), sizes * np.exp(offsets[..., 2:]) / 2
        boxes = np.concatenate([centres - halves, centres + halves], -1)

    def overlap(a, b):
        both = (np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
        return both and both / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - both)

    rows = []
    for image, table in enumerate(scores.reshape(len(scores), len(corners), -1)):
        found = []
        for label in range(1, table.shape[1]):
            chosen, limit = [], 0.6
            for prior in [i for i in np.argsort(-table[:, label], stable=True) if table[i, label] > 0.3][:top_k]:
                box = boxes[image, prior, 0 if shared else label]
                if all(overlap(box, other) <= limit for other in chosen):
                    chosen.append(box)
                    found.append([image, label, table[prior, label], *box])
                    limit *= eta if limit > 0.5 else 1
        rows += sorted(sorted(found, key=lambda row: -row[2])[:keep], key=lambda row: row[1])
    return np.array(rows or [[image] + [-1] * 6 for image in range(len(scores))])[None, None]


@pytest.mark.parametrize(
    ("coding", "shared", "in_target", "top_k", "eta", "keep", "best"),
    [
        ("CENTER_SIZE", True, False, 100, 1, 200, 1),
        ("CENTER_SIZE", True, True, 12, 0.7, 9, 1),
        ("CORNER", False, False, 40, 1, 30, 1),
        ("CORNER_SIZE", True, False, 40, 0.9, 200, 1),
        ("CORNER", True, False, 40, 1, 200, 0.2),
    ],
)
def test_detection_output(coding, shared, in_target, top_k, eta, keep, best):
    starts = random(F32, [50, 2], 0, 0.5)
    corners = np.concatenate([starts, starts + random(F32, [50, 2], 0.3, 0.5)], 1)
    settings = f"""detection_output_param {{
        num_classes: 4 share_location: {shared} code_type: {coding} variance_encoded_in_target: {in_target}
        confidence_threshold: 0.3 keep_top_k: {keep} nms_param {{ nms_threshold: 0.6 top_k: {top_k} eta: {eta} }} }}"""
    check(
        layer("DetectionOutput", settings, "offsets scores priors"),
        lambda *inputs: detect(*inputs, coding, shared, in_target, top_k, eta, keep),
        in_caffe=False,
        offsets=random(F32, [2, 200 if shared else 800]),
        scores=random(F32, [2, 200], 0, best),
        priors=np.stack([corners, random(F32, [50, 4], 0.1, 0.2)]).reshape(1, 2, -1),
    )


def test_detections_are_clipped_before_suppression():
    """As in OpenCV's face detector. The first two boxes overlap enough only within the image."""
    corners = [[0.5, 0.5, 1, 1], [0.5, 0.5, 3, 3], [-1, -0.5, 0.25, 0.375]]
    settings = "num_classes: 2 keep_top_k: 3 confidence_threshold: 0.1 nms_param { nms_threshold: 0.5 } clip: 1"
    check(
        layer("DetectionOutput", f"detection_output_param {{ {settings} }}", "offsets scores priors"),
        lambda *_: [[[[0, 1, 0.9, 0.5, 0.5, 1, 1], [0, 1, 0.7, 0, 0, 0.25, 0.375]]]],
        in_caffe=False,
        offsets=np.zeros([1, 12], F32),
        scores=F32([[0, 0.9, 0, 0.8, 0, 0.7]]),
        priors=F32([corners, np.ones([3, 4])]).reshape(1, 2, 12),
    )
