"""The examples, and the manual's code."""

import re
import shutil

import matplotlib.image
import pytest
from conftest import ROOT


@pytest.fixture
def example(script, tmp_path):
    """Runs an example, checks that it has plotted something, and gives the figure on each line that it printed."""

    def run(name, unit):
        printed = script((ROOT / "python" / "examples" / f"{name}.py").read_text(encoding="utf-8")).stdout
        assert matplotlib.image.imread(tmp_path / f"{name}.png")[..., :3].std() > 0.05
        return [float(figure) for figure in re.findall(rf"([\d.]+) {unit}\b", printed)]

    return run


def test_a_wider_pier_takes_more_force_near_what_yeh_and_petroff_measured(example):
    narrow, measured, wide = example("pier", "N")
    assert narrow < measured < wide
    assert 33 / 2 < measured < 33 * 2


def test_a_better_conductor_keeps_the_chip_cooler(example):
    temperatures = example("heat_sink", "C")
    assert len(temperatures) == 5
    assert temperatures == sorted(set(temperatures))


def test_silencing_half_a_layer_quietens_the_next(example):
    intact, silenced = example("connectome", "Hz")
    assert silenced < 0.7 * intact


def test_the_manuals_code_runs(script, gpu):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(blocks) > 3
    script("\n".join(blocks))


def test_the_guide_prints_what_it_shows(script, tmp_path):
    shutil.copytree(ROOT / "assets" / "guides", tmp_path / "assets" / "guides")
    guide = (ROOT / "docs" / "guides" / "python.md").read_text(encoding="utf-8")
    code, shown = (re.findall(rf"```{language}\n(.*?)```", guide, re.DOTALL) for language in ("python", "text"))
    assert script("\n".join(code)).stdout == "".join(shown) != ""
    assert (tmp_path / "chip.png").exists()


def test_the_stub_matches_the_native_module(script):
    script("from mypy import stubtest; import sys; sys.argv[1:] = ['tandem._native']; sys.exit(stubtest.main())")
