import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import tandem

ROOT = Path(__file__).parents[2]

# No test reads or writes the user's profile.
_cache = tempfile.TemporaryDirectory()
os.environ["TANDEM_CACHE_DIR"] = _cache.name


def skip_for_want_of(what):
    if os.environ.get("TANDEM_REQUIRE_GPU") == "1":
        pytest.fail(f"TANDEM_REQUIRE_GPU is set, but there is no {what}")
    print(f"skipped: there is no {what}", file=sys.__stderr__)
    pytest.skip(f"there is no {what}")


@pytest.fixture
def gpu():
    if tandem.adapter() is None:
        skip_for_want_of("GPU adapter")


@pytest.fixture(params=["serial", "parallel", "gpu"])
def backend(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def program():
    """Runs the `tandem` program that `cargo build --release` makes, and gives what it printed."""
    path = ROOT / "target" / "release" / ("tandem.exe" if os.name == "nt" else "tandem")
    if not path.exists():
        skip_for_want_of(f"program at {path}")
    return lambda *arguments: subprocess.run([path, *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def script(tmp_path):
    """Runs some Python as a program of its own, which must succeed in good time."""

    def run(source, **environment):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        environment = {**os.environ, "MPLBACKEND": "agg", **environment}
        command = [sys.executable, path]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=240)
        assert result.returncode == 0, result.stderr
        assert "panicked" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def sphere():
    """A Delaunay mesh of the unit sphere, on Fibonacci's spiral."""
    index = np.arange(2000)
    z = 1 - (2 * index + 1) / len(index)
    angle = np.pi * (3 - np.sqrt(5)) * index
    vertices = np.column_stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z])
    triangles = ConvexHull(vertices).simplices
    faces_inwards = np.linalg.det(vertices[triangles]) < 0
    triangles[faces_inwards] = triangles[faces_inwards, ::-1]
    return vertices, triangles
