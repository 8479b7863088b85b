"""Times the package beside SciPy, NumPy and the command line, and says which speed marks it meets.

Usage: python marks.py [PATH OF THE tandem PROGRAM]. The peers get one core, and all times include the transfers.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

# NumPy reads these when it is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

import tandem

REPEATS = 5
GPU_AIM = 10
MAX_STEPPING_OVERHEAD = 0.05
MAX_FIELD_SECONDS = 0.02

adapter = tandem.adapter() or "none"
is_software = any(name in adapter for name in ("none", "llvmpipe", "Basic Render"))
BACKENDS = ["serial", "parallel"] + ([] if is_software else ["gpu"])
rng = np.random.default_rng(1)


def seconds(work: Callable[[], object]) -> float:
    """The wall time of one call."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_seconds(work: Callable[[], object], repeats: int = REPEATS) -> float:
    """The least wall time of several calls."""
    return min(seconds(work) for _ in range(repeats))


def verdict(is_met: bool) -> str:
    """A mark's result as a word."""
    return "met" if is_met else "MISSED"


def race(title: str, peer: Callable[[], object], operation: Callable[..., object]) -> None:
    """Print each backend's time and speed-up over a peer."""
    peer_seconds = best_seconds(peer, 2)
    times = {backend: best_seconds(partial(operation, backend=backend)) for backend in BACKENDS}
    cells = [f"{name} {1e3 * taken:.1f} ms ({peer_seconds / taken:.1f}x)" for name, taken in times.items()]
    operation(backend="auto")
    marks = f"must {verdict(times['serial'] <= peer_seconds)}"
    if "gpu" in times:
        marks += f", aim {verdict(GPU_AIM * times['gpu'] <= peer_seconds)}"
    print(f"{title}: peer {1e3 * peer_seconds:.1f} ms, {', '.join(cells)}; auto: {tandem.ops.last_backend()}; {marks}")


def knn_by_scipy(points: NDArray[np.float64], k: int) -> object:
    """Build a tree and query it, as `knn` does."""
    return cKDTree(points).query(points, k)


def time_operations() -> None:
    """Race `knn` and `eigh`."""
    for count, k in [(10_000, 16), (100_000, 16), (100_000, 64), (1_000_000, 16)]:
        points = rng.random((count, 3))
        race(f"knn {count} x {k}", partial(knn_by_scipy, points, k), partial(tandem.ops.knn, points, k))
    for count, side in [(1_000_000, 3), (100_000, 12), (20_000, 32), (10_000, 50), (1000, 96), (1, 1000)]:
        matrices = rng.standard_normal((count, side, side))
        matrices += matrices.swapaxes(1, 2).copy()
        if side > 96 and "gpu" in BACKENDS:
            continue
        race(f"eigh {count} x {side}", partial(np.linalg.eigh, matrices), partial(tandem.ops.eigh, matrices))


def time_fields() -> None:
    """Time the first reading of a field after a step, which fetches the state."""
    for name, field in [("heat", "u"), ("dam-break", "speed")]:
        sim = tandem.Scene(name, size=1_000_000, backend="parallel").build(progress=False)
        times = []
        for _ in range(REPEATS):
            sim.step(progress=False)
            times.append(seconds(partial(sim.field, field)))
        taken = float(np.median(times))
        print(f"field of {name}, {len(sim.field(field))}: {1e3 * taken:.1f} ms; {verdict(taken < MAX_FIELD_SECONDS)}")


def time_stepping(program: str) -> None:
    """Time the same steps here and on the command line, in turns."""
    for backend in BACKENDS:
        for name, size, steps in [("heat", 50_000, 200), ("dam-break", 20_000, 200), ("brunel", 12_500, 5000)]:
            steps *= 1 if backend == "serial" else 20 if backend == "gpu" else 2
            command = [program, "run", name, f"--size={size}", f"--steps={steps}", f"--backend={backend}", "--json"]
            here, there = [], []
            for _ in range(REPEATS):
                there.append(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["wall_s"])
                with tandem.Scene(name, size=size, backend=backend).build(progress=False) as sim:
                    here.append(seconds(partial(sim.step, steps, progress=False)))
            overhead = min(here) / min(there) - 1
            figures = f"{min(here):.3f} s against {min(there):.3f} s, {overhead:+.1%}"
            print(f"{steps} steps of {name} on {backend}: {figures}; {verdict(overhead < MAX_STEPPING_OVERHEAD)}")


if __name__ == "__main__":
    print(f"{tandem.threads()} threads, and {adapter}")
    time_operations()
    time_fields()
    if len(sys.argv) > 1:
        time_stepping(sys.argv[1])
