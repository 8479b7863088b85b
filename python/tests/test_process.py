"""Threads, signals, child processes and the interpreter's exit."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tandem

on_unix = pytest.mark.skipif(os.name != "posix", reason="it needs fork and signals")


class Enough(Exception):
    pass


def test_another_thread_runs_during_a_call():
    sim = tandem.Scene("turing", size=2000).build()
    may_run, has_run = threading.Event(), threading.Event()
    threading.Thread(target=lambda: may_run.wait() and has_run.set()).start()

    # With so long an interval, the other thread gets the GIL only if a call gives it up.
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        may_run.set()
        while not has_run.is_set() and sim.steps < 100_000:
            sim.step(100, "serial", progress=False)
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(usual_interval)


def test_a_function_gets_the_progress_and_stops_the_call_by_raising():
    sim = tandem.Scene("turing", size=2000).build()

    def stop_once_begun(progress):
        assert progress.stage == "Stepping"
        if 0 < progress.fraction < 1:
            raise Enough

    with pytest.raises(Enough):
        sim.run(1e9, "serial", progress=stop_once_begun)
    assert sim.steps > 0


def test_threads_share_a_simulation_and_the_gpu(backend, rng):
    shared, alone = (tandem.Scene("turing", size=500).build() for _ in range(2))
    points = rng.random((2000, 3))
    with ThreadPoolExecutor(4) as pool:
        steps = [pool.submit(shared.step, 5, backend) for _ in range(8)]
        searches = [pool.submit(tandem.ops.knn, points, 5, backend) for _ in range(4)]
    for step in steps:
        step.result()
    alone.step(40, backend)
    assert np.array_equal(shared.field("u"), alone.field("u"))
    assert all(np.array_equal(search.result(), tandem.ops.knn(points, 5, "serial")) for search in searches)


def test_a_simulation_refuses_use_from_its_own_progress_and_after_closing():
    with tandem.Scene("turing", size=500).build() as sim, pytest.raises(tandem.InputError, match="its own calls"):
        sim.run(1e9, "serial", progress=lambda _: sim.steps)
    with pytest.raises(tandem.InputError, match="closed"):
        sim.step()


@on_unix
def test_ctrl_c_stops_each_long_call_and_a_run_keeps_its_state(script, backend):
    result = script(f"""
        import os, signal, threading
        import numpy as np, tandem

        # A shell's background job inherits an ignored SIGINT, and Python then sets no handler.
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupt(call, after=0.5):
            threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                call()
            except KeyboardInterrupt:
                return
            raise AssertionError("the call ended by itself")

        scene = tandem.Scene("brunel", size=1000)
        sim = scene.build()
        sim.step(1, "{backend}")
        interrupt(lambda: sim.run(1e4, "{backend}"), after=2.5)
        steps = sim.steps
        assert steps > 1
        sim.step(10, "{backend}")
        straight = scene.build()
        straight.step(steps + 10, "serial", progress=False)
        assert sim.summary()["state_hash"] == straight.summary()["state_hash"]
        assert np.array_equal(sim.spikes().times, straight.spikes().times)

        points = np.random.default_rng(1).random((250_000, 3))
        interrupt(lambda: [tandem.ops.gravity(points, 1, 0, "{backend}", opening_angle=0) for _ in range(100)])
        interrupt(tandem.Scene("modes", size=300_000, backend="serial").build)
    """)
    assert "tandem: Stepping [" in result.stderr


EVERY_SCENE = """
    import contextlib, multiprocessing, warnings
    import numpy as np, tandem
    from scipy.spatial import ConvexHull

    def use(name):
        warnings.simplefilter("ignore")
        sizes = {"nucleus": 1, "nuclide-chart": 2, "adex": None, "short-term": None}
        sizes |= {"deformed-nucleus": 1, "deformed-chart": 1}
        size = sizes.get(name, 600)
        sim = tandem.Scene(name, **({"size": size} if size else {})).build()
        for backend in ["serial", "parallel"]:
            sim.step(1, backend)
            sim.metrics, sim.series(), sim.field(sim.fields[0]), sim.table("state"), sim.positions(), sim.ids()
        sim.export(f"out/{name}", overwrite=True)
        sim = tandem.resume(f"out/{name}")
        for call in [sim.spikes, lambda: sim.set_field(sim.fields[0], 0.5), lambda: sim.set_field("velocity", 0)]:
            with contextlib.suppress(tandem.InputError):
                call()
        sim.step(1, "serial")
        state_hash = sim.summary()["state_hash"]

        sim.step(2, "auto"), sim.compare(1), sim.checkpoint(f"out/{name}.tandem")
        return state_hash

    def operate(backend):
        vertices = np.random.default_rng(1).standard_normal((500, 3))
        ops, triangles = tandem.ops, ConvexHull(vertices / np.linalg.norm(vertices, axis=1)[:, None]).simplices
        ops.knn(vertices, 5, backend), ops.gravity(vertices, 1, 0, backend, opening_angle=0.5)
        ops.sph_forces(vertices, vertices, 1, ops.sph_density(vertices, 1, 0.3, backend), 1, 0.3, backend)
        ops.eigh(np.eye(200), backend), ops.laplacian(vertices, triangles, backend)
        ops.modes(vertices, triangles, 3, backend)
        return ops.distances(vertices, triangles, [0], backend).sum()
"""


@on_unix
def test_a_forked_pool_gives_its_parents_results_for_every_scene(script):
    script(f"""{EVERY_SCENE}
    expected = [use(name) for name in tandem.scenes()]
    sums = [operate("serial"), operate("parallel")]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(use, tandem.scenes()).get(120) == expected
        assert pool.map_async(operate, ["serial", "parallel"]).get(60) == sums
    """)


@on_unix
def test_children_use_the_gpu_unless_it_was_opened_before_they_were_forked(script, gpu):
    script("""
        import multiprocessing
        import numpy as np, tandem

        def try_gpu(scene):
            try:
                sim = scene.build() if scene else inherited
                sim.step(1, "gpu")
                return sim.backend
            except tandem.Error as error:
                return str(error)

        def in_child(method, scene):
            with multiprocessing.get_context(method).Pool(1) as pool:
                return pool.apply(try_gpu, (scene,))

        if __name__ == "__main__":
            scene = tandem.Scene("connectome", edges=([1, 2], [2, 1], [5, -5]))
            tandem.ops.knn(np.eye(3), 2)
            assert in_child("fork", scene) == "gpu"
            inherited = scene.build()
            inherited.step(1, "gpu")
            assert "spawn" in in_child("fork", scene)
            assert "parent process" in in_child("fork", None)
            assert in_child("spawn", scene) == "gpu"
            assert try_gpu(scene) == try_gpu(None) == "gpu"
    """)


def test_the_interpreter_exits_while_threads_are_in_calls(script, backend):
    result = script(f"""
        import threading
        import numpy as np, tandem

        idle, busy = (tandem.Scene("turing", size=2000).build() for _ in range(2))
        idle.step(1, "{backend}")
        has_begun = threading.Event()
        points = np.random.default_rng(1).random((250_000, 3))
        calls = [
            lambda: tandem.ops.gravity(points, 1, 0, "{backend}", opening_angle=0),
            lambda: busy.run(1e9, "{backend}", progress=lambda _: has_begun.set()),
        ]
        for call in calls:
            threading.Thread(target=call, daemon=True).start()
        has_begun.wait()
    """)
    assert "Traceback" not in result.stderr


def test_with_no_gpu_it_runs_on_the_cpu_and_says_why_the_gpu_cannot(script):
    source = """
        import numpy as np, pytest, tandem

        tandem.configure(threads=3)
        assert (tandem.adapter(), tandem.threads()) == (None, 3)
        sim = tandem.Scene("heat", size=500, backend="gpu").build()
        for call in [sim.step, sim.picture, lambda: tandem.ops.knn(np.eye(3), 1, "gpu")]:
            with pytest.raises(tandem.BackendUnavailableError, match="adapter"):
                call()
        sim.step(3, "auto")
        assert sim.steps == 3 and sim._repr_png_() is None
    """
    script(source, WGPU_BACKEND="noop")


def test_a_short_run_prints_nothing(capfd):
    tandem.Scene("heat", size=500).build().step(2, "serial")
    assert "tandem" not in "".join(capfd.readouterr())
