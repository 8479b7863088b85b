"""Scenes and simulations, against exact solutions and the command line."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tandem

pytestmark = pytest.mark.filterwarnings("ignore:.*too coarse:tandem.TandemWarning")

CHAIN = ([10, 20, 7], [20, 30, 30], [400, 400, -1])
KICK = {"stimuli": [{"neurons": [10], "times": [0.01]}]}


def read_csv(path):
    return np.atleast_1d(np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8"))


def small(name, **params):
    sizes = {
        "nucleus": 1,
        "nuclide-chart": 4,
        "deformed-nucleus": 1,
        "deformed-chart": 2,
        "adex": None,
        "short-term": None,
    }
    size = sizes.get(name, 1500)
    return tandem.Scene(name, **params, **({} if size is None else {"size": size}))


@pytest.mark.filterwarnings("ignore::tandem.TandemWarning")
@pytest.mark.parametrize("name", tandem.scenes())
def test_every_scene_steps_reads_and_goes_on_from_a_checkpoint(name, tmp_path):
    sim = small(name).build()
    sim.step(2, "serial")
    sim.checkpoint(tmp_path / "run.tandem")
    resumed = tandem.resume(tmp_path / "run.tandem")
    sim.step(2, "parallel")
    resumed.step(2, "serial")

    assert sim.summary()["state_hash"] == resumed.summary()["state_hash"]
    state = sim.table("state")
    assert_array_equal(sim.positions(), np.column_stack([state["x"], state["y"], state["z"]]))
    for field in sim.fields:
        assert_array_equal(
            sim.field(field).T, state[field] if field in state else [state[f"{field}_{x}"] for x in "xyz"]
        )
    for key, values in sim.series().items():
        assert_array_equal(values, resumed.series()[key])
    assert sim.metrics.keys() == resumed.metrics.keys()


@pytest.mark.parametrize("name", ["heat", "pier", "brunel"])
@pytest.mark.filterwarnings("ignore::tandem.TandemWarning")
def test_an_export_has_the_files_of_the_command_line_and_its_scene_repeats_it(name, program, tmp_path):
    until = {"heat": 0.3, "pier": 0.1, "brunel": 0.05}[name]
    program("run", name, "--size=1500", f"--until={until}", "--backend=serial", "--out", tmp_path / "theirs")
    sim = small(name).build()
    sim.step(3, "parallel")
    sim.run(until, "serial")
    sim.export(tmp_path / "ours")

    assert {path.name for path in (tmp_path / "ours").iterdir()} == {
        path.name for path in (tmp_path / "theirs").iterdir()
    }
    for file in ["state.csv", "series.csv"] + ["spikes.csv"] * (name == "brunel"):
        assert (tmp_path / "ours" / file).read_bytes() == (tmp_path / "theirs" / file).read_bytes()
    written = read_csv(tmp_path / "theirs" / "series.csv")
    for column, values in zip(written.dtype.names, sim.series().values(), strict=True):
        assert_array_equal(values, written[column])
    again = json.loads(program("run", tmp_path / "ours" / "scene.toml", "--backend=serial", "--json"))
    assert (again["state_hash"], again["metrics"]) == (sim.summary()["state_hash"], sim.summary()["metrics"])


def test_a_written_harmonic_decays_at_its_exact_rate(sphere, backend):
    sim = tandem.Scene("heat", mesh=sphere, body="surface", diffusivity=0.5).build()
    sim.run(0.0123, backend)
    z = sim.positions()[:, 2]
    sim.set_field("u", z)
    assert (sim.time, sim.backend) == (0.0123, backend)
    assert_allclose(sim.field("u"), z, atol=1e-7)
    sim.run(0.5123, backend)
    assert_allclose(sim.field("u"), np.exp(-0.5 * 2 * 0.5) * z, atol=4e-3)


def test_a_written_species_follows_its_rate_law_from_that_very_time(backend):
    layout = {"constants": {"r": 1}, "species": [{"name": "u", "diffusivity": 0.001, "initial": "0.1", "rate": "-r*u"}]}
    sim = tandem.Scene("reaction", size=500, layout=layout).build()
    sim.run(0.1234, backend)
    sim.set_field("u", 0.08)
    sim.set(constants={"r": 2})
    sim.run(0.6234, backend)
    assert sim.parameters["constants.r"].value == 2
    assert_allclose(sim.field("u"), 0.08 * np.exp(-1), rtol=1e-3)


def test_scaling_a_field_scales_what_lies_between_and_within_its_vertices():
    cube = np.indices((2, 2, 2)).reshape(3, -1).T
    quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    mesh = (cube, np.vstack([quads[:, :3], quads[:, [0, 2, 3]]]))
    layout = {"ambient": 0, "sources": [{"min": [-1, -1, -1], "max": [0, 2, 2], "watts": 50}]}
    for body in ["solid", "surface"]:
        sheet = {"thickness": 0.01} if body == "surface" else {}
        sim = tandem.Scene(
            "heat", mesh=mesh, layout=layout, unit="m", material="copper", convection=5, body=body, **sheet
        ).build()
        sim.run(500)
        before = sim.metrics
        sim.set_field("u", 3 * sim.field("u") + 1)
        assert [sim.metrics[key] for key in ("mean", "max")] == pytest.approx(
            [3 * before[key] + 1 for key in ("mean", "max")]
        )
        if body == "solid":
            with pytest.raises(tandem.InputError, match="solid"):
                sim.set_field("u", np.arange(8))


def test_initial_values_on_a_coarse_mesh_owe_nothing_to_the_old_field(gpu):
    square = ([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]])
    sim = tandem.Scene("heat", mesh=square, diffusivity=0.1).build()
    sim.set_field("u", sim.field("u"))
    after_clearing = tandem.Scene("heat", mesh=square, diffusivity=0.1).build()
    after_clearing.set_field("u", -7)
    after_clearing.set_field("u", sim.field("u"))
    assert sim.metrics["mean"] == after_clearing.metrics["mean"]

    sim.set_field("u", [20, 80, 80, 20])
    assert sim.metrics["mean"] == pytest.approx(50, rel=1e-3)
    assert_array_equal(sim.picture(64, 64), sim.picture(64, 64, range=(20, 80)))
    sim.step(3)
    with pytest.warns(tandem.TandemWarning, match="interpolated"):
        sim.set_field("u", [1, 2, 3, 4])


def test_a_held_vertex_keeps_its_value_with_a_warning(sphere):
    layout = {"held": [{"min": [-2, -2, 0.9], "max": [2, 2, 2], "temperature": 5}]}
    sim = tandem.Scene("heat", mesh=sphere, body="surface", layout=layout).build()
    with pytest.warns(tandem.TandemWarning, match="held"):
        sim.set_field("u", 1)
    assert_array_equal(sim.field("u")[np.argsort(sphere[0][:, 2])[[0, -1]]], [1, 5])


def test_water_that_is_given_a_velocity_keeps_it_with_no_gravity(backend):
    layout = {"water": [{"min": [0.4, 0.4, 0.4], "max": [0.6, 0.6, 0.6]}]}
    tank = {"tank_length": 1, "tank_width": 1, "tank_height": 1}
    sim = tandem.Scene("water", layout=layout, spacing=0.025, gravity=0, **tank).build()
    start = sim.positions().mean(0)
    sim.set_field("velocity", np.broadcast_to([0.5, 0, -0.25], sim.positions().shape))
    sim.run(0.1, backend)
    assert_allclose(sim.positions().mean(0) - start, np.array([0.5, 0, -0.25]) * sim.time, atol=1e-4)


@pytest.mark.parametrize("name", ["planet", "polytrope"])
def test_a_planets_temperature_reads_back_and_the_run_goes_on(name):
    sim = tandem.Scene(name, size=400).build()
    hotter = 2 * sim.field("temperature")
    sim.set_field("temperature", hotter)
    assert_allclose(sim.field("temperature"), hotter, rtol=1e-3)
    sim.step(5)
    assert np.isfinite(sim.positions()).all()


def test_spikes_pass_down_a_chain_unless_it_is_silenced(backend):
    def first_spikes(**entries):
        sim = tandem.Scene("connectome", edges=(*CHAIN, 0.005), layout={**KICK, **entries}, trials=2).build()
        sim.run(0.05, backend)
        spikes = sim.spikes()
        assert_array_equal(np.bincount(spikes.neurons, minlength=4), np.round(sim.table("rates")["rate_hz"] * 0.05 * 2))
        assert set(spikes.trials) == {0, 1}
        return dict(zip(sim.ids()[spikes.neurons][::-1], spikes.times[::-1], strict=True))

    times = first_spikes()
    assert times.keys() == {10, 20, 30}
    assert times[10] == pytest.approx(0.01, abs=2e-4)
    assert 0.005 < times[20] - times[10] < 0.008
    assert first_spikes(silenced=["20"]).keys() == {10, 20}


def test_a_neuron_that_is_put_over_its_threshold_fires_in_every_trial(backend):
    sim = tandem.Scene("connectome", edges=CHAIN, eta=0, trials=3).build()
    sim.step(5, backend)
    sim.set_field("voltage", sim.field("voltage") + 20 * (sim.ids() == 7))
    sim.step(3, backend)
    spikes = sim.spikes()
    assert (list(sim.ids()[spikes.neurons]), list(spikes.trials)) == ([7] * 3, [0, 1, 2])


def test_spikes_are_the_same_whether_they_are_recorded_or_replayed(backend):
    def spikes(record_at):
        sim = tandem.Scene("brunel", size=500).build()
        for part in range(3):
            if part == record_at:
                sim.record_spikes()
            sim.step(150, backend)
            sim.set(g=4 + part)
        return np.array(sim.spikes())

    recorded = spikes(0)
    assert recorded.shape[1] > 100
    assert_array_equal(spikes(1), recorded)
    assert_array_equal(spikes(None), recorded)


def test_ids_may_be_text_or_long_integers():
    for ids in [[720575940600000001, 720575940600000002], ['a,"b', "=é"], [1.0, 2.0], ["007", "8"]]:
        found = tandem.Scene("connectome", edges=(ids, ids[::-1], [1, -1])).build().ids()
        assert set(found.tolist()) == set(ids)


def test_arrays_are_kept_with_a_checkpoint_and_an_export(sphere, program, tmp_path):
    with tandem.Scene("geodesic", mesh=sphere, source=0).build() as sim:
        sim.run(backend="serial")
        distances = sim.field("distance")
        sim.checkpoint(tmp_path / "new" / "saved.tandem")
        sim.export(tmp_path / "out")
        with pytest.warns(tandem.TandemWarning, match="earlier"):
            sim.export(tmp_path / "out")
    for path in ["new/saved.tandem", "out", "out/earlier/1"]:
        assert_array_equal(tandem.resume(tmp_path / path).field("distance"), distances)
    program("run", tmp_path / "out" / "scene.toml")


def test_a_layout_is_read_and_changed_as_a_dict_or_by_a_path():
    layout = tandem.Scene("pier").layout
    layout["obstacles"][0]["position"][0] = np.float32(9.1)
    by_path = tandem.Scene("pier", obstacles={"pier": {"position": {"x": 9.1}}})
    assert tandem.Scene("pier", layout=layout).layout == by_path.layout != tandem.Scene("pier").layout


def test_a_pickled_scene_has_its_arrays(sphere):
    vertices = sphere[0].copy()
    scene = tandem.Scene("turing", mesh=(vertices, sphere[1]), refine=False)
    vertices[:] = 0
    sim = pickle.loads(pickle.dumps(scene)).build()
    assert_array_equal(sim.positions(), sphere[0])
    assert {frozenset(triangle) for triangle in sim.triangles()} == {frozenset(triangle) for triangle in sphere[1]}


def test_auto_gives_the_serial_answer_at_the_time_asked_for():
    auto, serial = (small("heat").build() for _ in range(2))
    auto.run(2.0)
    serial.run(2.0, "serial")
    assert (auto.time, auto.steps) == (2.0, serial.steps)
    assert_allclose(auto.field("u"), serial.field("u"), atol=1e-4)


def test_comparing_times_every_backend_and_leaves_the_run_alone(gpu):
    sim = small("heat").build()
    sim.step(3)
    report = sim.compare(5)
    assert (report["steps"], sim.steps) == (5, 3)
    assert [result["backend"] for result in report["backends"]] == ["serial", "parallel", "gpu"]
    assert all(result["ms_per_step"] > 0 and result["max_difference"] < 1e-3 for result in report["backends"])


def test_a_picture_shows_the_field_and_a_notebook_gets_the_same_pixels(gpu, tmp_path):
    import matplotlib.image

    sim = tandem.Scene("heat", size=500, shape="sphere").build()
    brightness = []
    for value in [0, 1]:
        sim.set_field("u", value)
        pixels = sim.picture(65, 48, range=(0, 1))
        assert (pixels.shape, pixels.dtype) == ((48, 65, 3), np.uint8)
        brightness.append(pixels[24, 32].mean())
    assert brightness[1] > brightness[0] + 80

    shown = sim.show(65, 48, range=(0, 1))
    (tmp_path / "shown.png").write_bytes(shown._repr_png_())
    assert_array_equal(np.round(255 * matplotlib.image.imread(tmp_path / "shown.png")), pixels)
    assert "Temperature: 0 <span" in shown._repr_html_()


def test_reading_a_problem_before_it_is_solved_warns():
    sim = tandem.Scene("geodesic", size=500).build()
    with pytest.warns(tandem.TandemWarning, match="not solved yet"):
        sim.field("distance")
    sim.run()
    assert sim.field("distance").max() > 0


def test_a_run_that_blows_up_can_go_on_with_other_parameters():
    layout = {"constants": {"r": 0}, "species": [{"name": "u", "diffusivity": 0.01, "initial": "1", "rate": "r*u*u"}]}
    sim = tandem.Scene("reaction", size=300, layout=layout).build()
    sim.set(constants={"r": 1e6})
    with pytest.raises(tandem.BlownUpError):
        sim.step(200, "serial")
    sim.set(constants={"r": 0})
    sim.step(5, "serial")
    assert_allclose(sim.field("u"), 1, rtol=1e-5)


def heat():
    return tandem.Scene("heat", size=300).build()


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: tandem.Scene("haet"), ValueError, 'Did you mean "heat"'),
        (lambda: tandem.Scene(3), TypeError, "source must be a string"),
        (lambda: tandem.Simulation("heat"), TypeError, "comes from Scene"),
        (lambda: tandem.Scene("heat", shap="box"), ValueError, 'Did you mean "shape"'),
        (lambda: tandem.Scene("heat", diffusivity=np.nan), ValueError, "diffusivity is NaN"),
        (lambda: tandem.Scene("heat", size=1500.5), ValueError, "size.*whole number"),
        (lambda: tandem.Scene("heat", size=10**13).build(), MemoryError, "heat"),
        (lambda: tandem.Scene("absent.obj").build(), OSError, "absent.obj"),
        (lambda: tandem.resume("absent.tandem"), OSError, "absent.tandem"),
        (lambda: tandem.Scene("heat", mesh="a.obj"), TypeError, "input="),
        (lambda: tandem.Scene("heat", mesh=(np.eye(3), [[0, 1, 3]])), ValueError, r"triangles\[0, 2\] is 3"),
        (lambda: tandem.Scene("heat", mesh=(np.eye(3), [[0, 1, 1]])).build(), ValueError, "^mesh: every face"),
        (lambda: tandem.Scene("heat", edges=CHAIN), ValueError, "heat cannot be built from edges"),
        (lambda: tandem.Scene("connectome", edges=([1], [2, 3], 1)), ValueError, "targets has length 2"),
        (lambda: tandem.Scene("connectome", edges=([1], [2], np.nan)), ValueError, r"weights\[0\] is NaN"),
        (lambda: tandem.Scene("connectome", edges=([7.2e17], [2], 1)), ValueError, r"sources\[0\].*rounded"),
        (lambda: tandem.Scene("connectome", edges=([1, 2], [2, 3], 1, [1e-3, 2])).build(), ValueError, "at index 1"),
        (lambda: tandem.Scene("heat-sink", cells=1333.3), ValueError, "whole number"),
        (lambda: heat().set_field("u", [1, None]), TypeError, r"u\[1\] is None"),
        (lambda: tandem.Scene("impact", layout={}), ValueError, "takes no layout"),
        (
            lambda: tandem.Scene("water", layout={"water": [{"min": [np.nan]}]}),
            ValueError,
            r"water\[0\].min\[0\] is NaN",
        ),
        (lambda: tandem.Scene("water", layout={"watr": []}).build(), ValueError, "watr"),
        (lambda: heat().step(-1), ValueError, "steps must be a whole number"),
        (lambda: heat().step(1, "cuda"), ValueError, "unknown backend"),
        (lambda: heat().run(np.nan), ValueError, "until is NaN"),
        (lambda: heat().run(-1), ValueError, "until is -1"),
        (lambda: heat().field("v"), ValueError, "The choices are: u"),
        (lambda: heat().set_field("u", np.ones(3)), ValueError, r"u must have shape \(\d+,\).*\(3,\)"),
        (lambda: heat().set_field("u", np.nan), ValueError, r"u\[0\] is NaN"),
        (lambda: heat().set_field("u", 1e39), ValueError, "32-bit"),
        (lambda: heat().set(shape="box"), ValueError, "shape cannot change in mid-run"),
        (lambda: heat().spikes(), ValueError, "no spikes"),
        (lambda: heat().table("rates"), ValueError, "unknown table"),
        (lambda: heat().checkpoint("script.py"), ValueError, "must end in .tandem"),
        (lambda: heat().picture(0, 10), ValueError, "width and height"),
        (lambda: pickle.dumps(heat()), TypeError, "cannot be pickled"),
        (lambda: small("dam-break").build().set_field("speed", 0), ValueError, "these can: velocity"),
        (lambda: small("hodge").build().step(1, "gpu"), RuntimeError, "gpu backend cannot run"),
    ],
)
def test_a_failure_is_a_tandem_error_of_the_usual_kind_that_names_its_cause(call, kind, message):
    with pytest.raises(kind, match=message) as raised:
        call()
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), tandem.Error)
