//! The parameters of the two scenes.

use crate::model::{Applies, CUT, PRECISION, ParamKind, ParamSpec, Value};

/// The basis has the orbitals that nuclei up to these sizes need.
pub const Z: ParamSpec =
    ParamSpec::rebuilding("z", "Protons", ParamKind::Count { min: 2, max: 130 }, Value::Count(82), "The element.");
pub const N: ParamSpec =
    ParamSpec::rebuilding("n", "Neutrons", ParamKind::Count { min: 2, max: 230 }, Value::Count(126), "The isotope.");
pub const FORCE: ParamSpec = ParamSpec {
    applies: Applies::Reset,
    ..ParamSpec::choice("force", "Force", &["sly4", "skms"], "A published set of Skyrme parameters: SLy4 or SkM*.")
};
pub const SOLVER: ParamSpec = ParamSpec::choice(
    "solver",
    "GPU solver",
    &["resident", "hybrid", "overlapped"],
    "A hybrid fetches every matrix at every iteration, and solves it on the CPU. Overlapped, it works on two halves.",
);
pub const MIXING: ParamSpec = ParamSpec {
    applies: Applies::Reset,
    ..ParamSpec::choice("mixing", "Mixing", &["broyden", "linear"], "How an iteration's densities are chosen.").folded()
};

const fn skyrme(key: &'static str, label: &'static str, unit: &'static str, [min, max]: [f64; 2]) -> ParamSpec {
    let help = "A Skyrme parameter. With auto it is the force's own.";
    let plain = ParamSpec::rebuilding(key, label, ParamKind::Automatic { min, max }, Value::Auto, help);
    ParamSpec { unit, applies: Applies::Reset, ..plain.folded() }
}

const T0: ParamSpec = skyrme("t0", "t0", "MeV fm³", [-4000.0, 0.0]);
const T1: ParamSpec = skyrme("t1", "t1", "MeV fm^5", [-1000.0, 1000.0]);
const T2: ParamSpec = skyrme("t2", "t2", "MeV fm^5", [-1000.0, 1000.0]);
const T3: ParamSpec = skyrme("t3", "t3", "", [0.0, 25_000.0]);
const X0: ParamSpec = skyrme("x0", "x0", "", [-3.0, 3.0]);
const X1: ParamSpec = skyrme("x1", "x1", "", [-3.0, 3.0]);
const X2: ParamSpec = skyrme("x2", "x2", "", [-3.0, 3.0]);
const X3: ParamSpec = skyrme("x3", "x3", "", [-3.0, 3.0]);
const ALPHA: ParamSpec = skyrme("alpha", "Alpha", "", [0.05, 1.0]);
const W0: ParamSpec = skyrme("w0", "W0", "MeV fm^5", [0.0, 300.0]);

pub const SKYRME: [ParamSpec; 10] = [T0, T1, T2, T3, X0, X1, X2, X3, ALPHA, W0];

const OPENED: ParamSpec = ParamSpec { default: Value::Choice("wedge"), ..CUT };

pub static NUCLEUS: [ParamSpec; 17] =
    [Z, N, FORCE, SOLVER, OPENED, T0, T1, T2, T3, X0, X1, X2, X3, ALPHA, W0, MIXING, PRECISION.folded()];
pub static CHART: [ParamSpec; 14] =
    [FORCE, SOLVER, T0, T1, T2, T3, X0, X1, X2, X3, ALPHA, W0, MIXING, PRECISION.folded()];
