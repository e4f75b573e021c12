"""Every op that docs/ops.md claims has passed a case. A unit test keeps that table true to the code."""

import re
from pathlib import Path

import harness
import pytest

FOLDER = Path(__file__).resolve().parent


def test_every_supported_op_has_a_case(request):
    chosen = {item.path for item in request.session.items}
    option = request.config.option
    if set(FOLDER.glob("test_*.py")) - chosen or option.keyword or any("::" in arg for arg in request.config.args):
        pytest.skip("needs the whole differential suite")
    table = (FOLDER.parents[1] / "docs/ops.md").read_text(encoding="utf-8")
    claimed = set(re.findall(r"^\| `(\w+)` \|.* yes \|$", table, re.MULTILINE))
    assert "CONV_2D" in claimed
    assert sorted(claimed - harness.covered_ops) == []
