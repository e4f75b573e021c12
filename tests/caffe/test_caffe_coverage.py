import re
from pathlib import Path

import pytest
from caffe_harness import covered_layers

ROOT = Path(__file__).resolve().parents[2]
SOURCE = "".join(file.read_text() for file in (ROOT / "src/import/caffe").glob("layers_*.cc"))
LAYERS = dict(re.findall(r'^    \{"(\w+)", "\w*", .* (\S+)\},$', SOURCE, re.MULTILINE))


def test_the_manual_lists_every_layer():
    assert len(LAYERS) > 60
    assert not set(LAYERS) - set(re.findall(r"\w+", (ROOT / "docs/caffe-layers.md").read_text()))


def test_every_layer_that_computes_has_a_case(request):
    ran = {item.path for item in request.session.items}
    if request.config.option.keyword or not ran >= set(Path(__file__).parent.glob("test_caffe_*.py")):
        pytest.skip("it needs the whole folder to have run")
    assert not {name for name, lowering in LAYERS.items() if lowering != "nullptr"} - covered_layers
