"""The harness must be able to fail."""

import harness
import numpy as np
import pytest
from harness import check, quantized
from samples import F32, I8, I32, random
from tflite_writer import options, out

CASES = {
    "float": lambda: ("ABS", [random(F32, [9])], out(F32)),
    "quantized": lambda: ("ABS", [quantized(I8, [9], 0.1)], out(I8, 0.2)),
    "integer": lambda: ("NEG", [random(I32, [9])], out(I32)),
}


@pytest.mark.parametrize(
    ("case", "spoil"),
    [
        ("float", lambda y: y * F32(1.00002)),
        ("float", lambda y: y * F32(np.nan)),
        ("float", lambda y: y[None]),
        ("float", lambda y: y.astype(np.float64)),
        ("quantized", lambda y: y + I8(3)),
        ("integer", lambda y: y + I32(1)),
    ],
)
def test_a_wrong_result_fails(case, spoil, monkeypatch):
    run = harness.run_ours
    monkeypatch.setattr(harness, "run_ours", lambda *arguments: [[spoil(run(*arguments)[0][0])]])
    with pytest.raises(pytest.fail.Exception, match="differs"):
        check(*CASES[case]())


def test_a_case_that_litert_does_not_run_fails():
    with pytest.raises(pytest.fail.Exception, match="LiteRT does not run"):
        check("ADD", [random(F32, [2]), random(F32, [3])], out(F32), options("AddOptions"))
