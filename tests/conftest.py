import pytest
import samples


@pytest.fixture(autouse=True)
def seeded(request):
    samples.seed(request.node.name)


def pytest_collection_modifyitems(items):
    """Coverage is judged by what has run, so it comes last."""
    items.sort(key=lambda item: item.path.name.endswith("_coverage.py"))
