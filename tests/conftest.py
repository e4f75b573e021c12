import os

import pytest
import samples

# Before any test imports TensorFlow. Its own kernels are the oracle: oneDNN's round quantised numbers differently.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture(autouse=True)
def seeded(request):
    samples.seed(request.node.name)


def pytest_collection_modifyitems(items):
    """Coverage is judged by what has run, so it comes last."""
    items.sort(key=lambda item: item.path.name.endswith("_coverage.py"))
