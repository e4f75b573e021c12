"""These tests import the package from the build."""

import os
import sys
from pathlib import Path

PACKAGE = Path(os.environ.get("TENSORLING_BUILD") or Path(__file__).resolve().parents[2] / "build") / "python"
sys.path.insert(0, str(PACKAGE))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(PACKAGE), os.environ.get("PYTHONPATH")]))
collect_ignore = [] if os.environ.get("TENSORLING_RAY") else ["test_python_ray.py"]
