"""These tests take the archive of one target from dist/, as a user would. `./run test TARGET` runs them."""

import pytest
from unpacked import CLIENTS, TARGET, Sdk, demo_scores

if not TARGET:
    collect_ignore_glob = ["test_*.py"]
elif TARGET == "source":
    collect_ignore_glob = ["test_sdk.py", "test_windows.py", "test_linux.py", "test_tensorflow_cc.py"]
else:
    collect_ignore_glob = ["test_source.py", "test_linux.py" if TARGET.startswith("win") else "test_windows.py"]
if TARGET in ("win32", "aarch64"):
    collect_ignore_glob.append("test_python.py")


@pytest.fixture(scope="session")
def sdk(tmp_path_factory):
    return Sdk(tmp_path_factory.mktemp("unpacked") / "我的 程序")


@pytest.fixture(scope="session")
def scores():
    return demo_scores()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def client_options(sdk, scores):
    """The arguments that compile clients/freestanding.c."""
    expected = ",".join(f"{score:.9f}" for score in scores)
    return [CLIENTS / "freestanding.c", f"-I{sdk.folder}/include", f"-DEXPECTED={expected}"]
