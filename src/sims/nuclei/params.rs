//! The parameters of the four scenes.

use crate::model::shared_params::{CUT, Cut, PRECISION};
use crate::model::{Param, ParamSpec, choice, concat_specs};

choice! {
    /// A published set of Skyrme parameters.
    pub enum Force { Sly4 = "sly4", SkmStar = "skms" }
}

choice! {
    /// Where the GPU backend diagonalises its matrices.
    pub enum Eigensolver {
        /// On the device, with no round trip.
        Resident = "resident",
        /// On the CPU, while the device waits.
        Hybrid = "hybrid",
        /// On the CPU, for one half of the nuclei while the device works on the other.
        Overlapped = "overlapped",
    }
}

choice! {
    /// How the densities of the next iteration are chosen.
    pub enum Mixing { Broyden = "broyden", Linear = "linear" }
}

choice! {
    /// The shape of the oscillator that deformed orbitals are expanded in.
    pub enum BasisShape {
        /// Stretched with the nucleus, at the same volume.
        Auto = "auto",
        Spherical = "spherical",
    }
}

// The basis has the orbitals that nuclei up to these sizes need.
pub const Z: Param<usize> = Param::count("z", "Protons", [2, 82, 130]).help("The element.");
pub const N: Param<usize> = Param::count("n", "Neutrons", [2, 126, 230]).help("The isotope.");

pub const FORCE: Param<Force> =
    Param::choice("force", "Nuclear force").help("A published set of Skyrme parameters: SLy4 or SkM*.").restarts();
pub const SOLVER: Param<Eigensolver> = Param::choice("solver", "GPU solver").help(
    "A hybrid fetches every matrix at every iteration, and solves it on the CPU. Overlapped, it works on two halves.",
);
pub const MIXING: Param<Mixing> =
    Param::choice("mixing", "Mixing").help("How an iteration's densities are chosen.").restarts().folded();

pub const SHELLS: Param<usize> = Param::count("shells", "Oscillator shells", [4, 12, 20])
    .help("The highest shell of the basis. Each two more give heavy nuclei more of their binding, in twice the time.");
pub const PAIRING: Param<bool> = Param::switch("pairing", "Pairing", true)
    .help("BCS pairing. Without it, a nucleus whose last levels keep crossing does not converge.")
    .restarts();
pub const BASIS: Param<BasisShape> =
    Param::choice("basis", "Basis").help("With auto, the oscillator stretches with the nucleus.").restarts().folded();
/// The lowest and the highest beta2 that a nucleus can start from or be held at.
const DEFORMATION_RANGE: [f64; 2] = [-0.55, 0.9];
pub const BETA: Param<Option<f64>> = Param::real_or_auto("beta", "Starting beta2", DEFORMATION_RANGE)
    .help("The shape to start from: prolate above 0, and oblate below. Auto tries four, and keeps the lowest.")
    .restarts()
    .folded();
pub const CONSTRAINT: Param<Option<f64>> = Param::real_or_auto("constraint", "Hold beta2 at", DEFORMATION_RANGE)
    .help("Starts from this shape, and holds it. With auto the shape is free.")
    .restarts();

/// A parameter that overrides one of the chosen force's own.
const fn skyrme(key: &'static str, label: &'static str, range: [f64; 2]) -> Param<Option<f64>> {
    Param::real_or_auto(key, label, range)
        .help("A Skyrme parameter. With auto it is the force's own.")
        .restarts()
        .folded()
}

/// The parameters of the Skyrme force.
pub const SKYRME: [Param<Option<f64>>; 10] = [
    skyrme("t0", "t0", [-4000.0, 0.0]).unit("MeV fm³"),
    skyrme("t1", "t1", [-1000.0, 1000.0]).unit("MeV fm^5"),
    skyrme("t2", "t2", [-1000.0, 1000.0]).unit("MeV fm^5"),
    skyrme("t3", "t3", [0.0, 25_000.0]),
    skyrme("x0", "x0", [-3.0, 3.0]),
    skyrme("x1", "x1", [-3.0, 3.0]),
    skyrme("x2", "x2", [-3.0, 3.0]),
    skyrme("x3", "x3", [-3.0, 3.0]),
    skyrme("alpha", "Alpha", [0.05, 1.0]),
    skyrme("w0", "W0", [0.0, 300.0]).unit("MeV fm^5"),
];

/// The parameters that all scenes list last.
const FOLDED: [ParamSpec; 11] = {
    let [t0, t1, t2, t3, x0, x1, x2, x3, alpha, w0] = SKYRME;
    [
        t0.spec,
        t1.spec,
        t2.spec,
        t3.spec,
        x0.spec,
        x1.spec,
        x2.spec,
        x3.spec,
        alpha.spec,
        w0.spec,
        PRECISION.folded().spec,
    ]
};

const WEDGE: ParamSpec = CUT.default_index(Cut::Wedge as usize).spec;

pub static NUCLEUS: [ParamSpec; 17] =
    concat_specs(&[Z.spec, N.spec, FORCE.spec, SOLVER.spec, WEDGE, MIXING.spec], &FOLDED);
pub static CHART: [ParamSpec; 14] = concat_specs(&[FORCE.spec, SOLVER.spec, MIXING.spec], &FOLDED);
pub static DEFORMED_NUCLEUS: [ParamSpec; 21] = concat_specs(
    &[
        // The default is 238U.
        Z.default_count(92).spec,
        N.default_count(146).spec,
        CONSTRAINT.spec,
        FORCE.spec,
        SHELLS.spec,
        PAIRING.spec,
        SOLVER.spec,
        WEDGE,
        BETA.spec,
        BASIS.spec,
    ],
    &FOLDED,
);
pub static DEFORMED_CHART: [ParamSpec; 17] =
    concat_specs(&[FORCE.spec, SHELLS.spec, PAIRING.spec, SOLVER.spec, BETA.spec, BASIS.spec], &FOLDED);
