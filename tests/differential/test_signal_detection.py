"""Spectra, and the choice among boxes."""

import numpy as np
import pytest
from harness import check, expect_error, run_ours
from samples import F32, I32, U8, random, rng
from tflite_writer import const, fed, one_op, out


@pytest.mark.parametrize(
    ("shape", "lengths"),
    [([4, 8], [4, 8]), ([3, 2, 5, 7], [8, 16]), ([2, 9, 20], [4, 2]), ([3, 1, 400], [1, 512]), ([2, 2], [2, 4])],
)
def test_rfft2d(shape, lengths):
    check("RFFT2D", [random(F32, shape), lengths], out(np.complex64))


@pytest.mark.parametrize("lengths", [[1, 1], [3, 1], [5, 6], [7, 15]])
def test_rfft2d_of_any_length_agrees_with_numpy(lengths):
    x = random(F32, [2, 6, 9])
    ours = run_ours(one_op("RFFT2D", [x, lengths], out(np.complex64)).serialize(), [(None, [x])])[0][0]
    np.testing.assert_allclose(ours, np.fft.rfft2(x.astype(float), lengths), atol=1e-5)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize(
    ("shape", "window", "stride"), [([1000, 1], 480, 160), ([50, 3], 8, 11), ([9, 2], 2, 1), ([5, 1], 6, 1)]
)
def test_audio_spectrogram(shape, window, stride, squared):
    how = {"window_size": window, "stride": stride, "magnitude_squared": squared}
    check("AudioSpectrogram", [random(F32, shape)], out(F32), how)


def mfcc_options(low=20, high=4000, bands=40, coefficients=13):
    return {
        "lower_frequency_limit": low,
        "upper_frequency_limit": high,
        "filterbank_channel_count": bands,
        "dct_coefficient_count": coefficients,
    }


@pytest.mark.parametrize(
    ("bins", "rate", "how"),
    [
        (257, 16000, mfcc_options()),
        (33, 8000, mfcc_options(0, 4000, 40, 40)),
        (513, 22050, mfcc_options(125.5, 7600.5, 7, 1)),
    ],
)
def test_mfcc(bins, rate, how):
    check("Mfcc", [random(F32, [2, 3, bins], 0, 50), [rate]], out(F32), how)


def test_bad_spectra():
    x = random(F32, [1, 4, 9], 0, 1)
    expect_error("a length is -1", "RFFT2D", [x, [-1, 4]], out(np.complex64))
    expect_error("points in all", "RFFT2D", [x, [2**20, 2**20]], out(np.complex64))
    expect_error("stride is 0", "AudioSpectrogram", [x[0]], out(F32), {"window_size": 4, "stride": 0})
    expect_error("above half the sample rate", "Mfcc", [x, [4000]], out(F32), mfcc_options())
    expect_error("sample rate is 0", "Mfcc", [x, [0]], out(F32), mfcc_options())
    expect_error("41 coefficients", "Mfcc", [x, [16000]], out(F32), mfcc_options(coefficients=41))


@pytest.mark.parametrize("sigma", [None, 0.0, 0.5])
@pytest.mark.parametrize(
    ("count", "most", "overlap", "score"), [(60, 9, 0.3, 0.0), (25, 40, 0.6, 0.3), (5, 0, 0.5, 0.0), (1, 2, 1.0, 2.0)]
)
def test_non_max_suppression(count, most, overlap, score, sigma):
    inputs = [random(F32, [count, 4]), random(F32, [count], 0, 1), most, overlap, score]
    if sigma is None:
        check("NON_MAX_SUPPRESSION_V4", inputs, [out(I32), out(I32)])
    else:
        check("NON_MAX_SUPPRESSION_V5", [*inputs, sigma], [out(I32), out(F32), out(I32)])


def test_bad_non_max_suppression():
    boxes, scores = random(F32, [3, 4]), random(F32, [3])
    expect_error("expected [2, 4]", "NON_MAX_SUPPRESSION_V4", [boxes, scores[1:], 1, 0.5, 0.0], [out(I32), out(I32)])
    outputs = [out(I32), out(F32), out(I32)]
    expect_error("sigma is -1", "NON_MAX_SUPPRESSION_V5", [boxes, scores, 1, 0.5, 0.0, -1.0], outputs)
    expect_error("choose -1", "NON_MAX_SUPPRESSION_V5", [boxes, scores, -1, 0.5, 0.0, 0.0], outputs)


DETECT = "TFLite_Detection_PostProcess"


def detection_case(dtype, columns, offsets=4, count=150, **more):
    """The inputs, outputs and options. No two scores of a box are equal: upstream's order would be unspecified."""
    if dtype == U8:
        scores = np.array([[rng.permutation(256)[:columns] for _ in range(count)]], U8)
        inputs = [
            fed(random(U8, [1, count, offsets]), 0.03, 120),
            fed(scores, 1 / 256),
            const(random(U8, [count, 4], 20), 0.004),
        ]
    else:
        inputs = [
            random(F32, [1, count, offsets], -3, 3),
            random(F32, [1, count, columns], 0, 1),
            const(random(F32, [count, 4], 0.1, 1)),
        ]
    how = {"max_detections": 12, "max_classes_per_detection": 1, "num_classes": columns - 1}
    how |= {"nms_score_threshold": 0.2, "nms_iou_threshold": 0.4}
    how |= {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    return inputs, [out(F32) for _ in range(4)], how | more


@pytest.mark.parametrize("dtype", [F32, U8])
@pytest.mark.parametrize(
    ("columns", "more"),
    [
        (91, {}),
        (2, {"offsets": 6, "nms_score_threshold": 0.95}),
        (5, {"num_classes": 5, "max_classes_per_detection": 3}),
        (18, {"use_regular_nms": True}),
        (4, {"use_regular_nms": True, "detections_per_class": 2}),
    ],
)
def test_detection_postprocess(columns, more, dtype):
    inputs, outputs, how = detection_case(dtype, columns, **more)

    def compare(ours, theirs):
        """Upstream leaves the slots after the last detection unwritten."""
        assert ours[3] == theirs[3] > 0
        used = int(ours[3][0]) * how["max_classes_per_detection"]
        for mine, expected in zip(ours[:3], theirs[:3], strict=True):
            assert mine.shape == expected.shape
            np.testing.assert_allclose(mine[:, :used], expected[:, :used], rtol=1e-6)
            assert not mine[:, used:].any()

    check(DETECT, inputs, outputs, how, compare=compare)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"num_classes": 9}, "the scores have shape"),
        ({"offsets": 3}, "the boxes have shape"),
        ({"max_detections": -1}, "-1 detections"),
        ({"nms_iou_threshold": 0.0}, "overlap threshold"),
        ({"h_scale": 0.0}, "scale of the boxes"),
    ],
)
def test_bad_detection_postprocess(more, message):
    expect_error(message, DETECT, *detection_case(F32, 4, **more))
