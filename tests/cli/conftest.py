import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Cli:
    """The program, run in the test's own folder."""

    program = Path(os.environ.get("TENSORLING_BUILD", ROOT / "build")).resolve() / "bin" / "tensorling"

    def __call__(self, *words, status=0):
        done = subprocess.run(
            [self.program, *map(str, words)], capture_output=True, text=True, errors="replace", timeout=120
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, status=0):
        return json.loads(self(*words, "--json", status=status).stdout)

    def refuses(self, *words, saying):
        """Checks for status 1, one message with all the words in `saying`, and no new file."""
        before = set(Path().rglob("*"))
        message = self(*words, status=1).stderr
        assert message.count("tensorling: ") - message.count("tensorling: note: ") == 1, message
        assert all(word in message for word in saying), message
        assert set(Path().rglob("*")) == before


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli()


@pytest.fixture
def demo():
    return ROOT / "demo"
