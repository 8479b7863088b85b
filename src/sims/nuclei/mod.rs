//! Nuclei: Skyrme Hartree-Fock with BCS pairing, for a batch at once. `docs/nuclei.md` has the equations.
//!
//! Energies are in MeV and lengths in fm. There are two solvers: `spherical`, and `axial` for deformed nuclei. The
//! other files hold what they share: the `functional`, the `mixing`, the `hybrid` eigensolver, and the reporting.

mod axial;
mod columns;
mod description;
mod diagnosis;
mod functional;
mod hybrid;
mod level_scheme;
mod mixing;
mod model;
mod nuclide;
mod outcome;
mod pairing;
mod params;
mod spherical;
mod summary;
pub(super) mod validate;

use std::sync::Arc;

use anyhow::Result;

use crate::model::{Gesture, Params, Scene, Setup, Simulation, SimulationInfo, Task, Tool};
use nuclide::{NEUTRONS, Nuclide, PROTONS};

pub const FAMILY: &str = "Nuclei";

/// The end of a run of deformed nuclei. They take turns, so their steps grow with their number, but every run
/// finishes before this.
const MAX_STEPS: u64 = 10_000_000;

/// The simulation behind one of the four scenes: one nucleus or the chart of them, spherical or deformed.
pub struct NuclearSimulation {
    is_chart: bool,
    is_deformed: bool,
    info: SimulationInfo,
}

const NUCLEUS_INFO: SimulationInfo = SimulationInfo {
    name: "nucleus",
    family: FAMILY,
    items: "copies",
    item: "Sample",
    params: &params::NUCLEUS,
    default_size: 1,
    default_end: outcome::MAX_ITERATIONS as f64,
    default_pace: 4.0,
    comparison_steps: 6,
    ..SimulationInfo::BLANK
};

const CHART_INFO: SimulationInfo = SimulationInfo {
    name: "nuclide-chart",
    items: "nuclei",
    item: "Nucleus",
    params: &params::CHART,
    tools: &[Tool {
        label: "Open",
        help: "Click a nucleus to open it.",
        gesture: Gesture::Opens,
        is_default: true,
        paints: false,
    }],
    default_size: nuclide::MEASURED_COUNT as u64,
    ..NUCLEUS_INFO
};

pub static NUCLEUS: NuclearSimulation = NuclearSimulation { is_chart: false, is_deformed: false, info: NUCLEUS_INFO };
pub static CHART: NuclearSimulation = NuclearSimulation { is_chart: true, is_deformed: false, info: CHART_INFO };
pub static DEFORMED_NUCLEUS: NuclearSimulation = NuclearSimulation {
    is_chart: false,
    is_deformed: true,
    info: SimulationInfo {
        name: "deformed-nucleus",
        item: "Point",
        params: &params::DEFORMED_NUCLEUS,
        default_end: MAX_STEPS as f64,
        default_pace: 8.0,
        comparison_steps: axial::SHARED_ITERATIONS,
        gpu_memory_factor: 2.0,
        ..NUCLEUS_INFO
    },
};
pub static DEFORMED_CHART: NuclearSimulation = NuclearSimulation {
    is_chart: true,
    is_deformed: true,
    info: SimulationInfo {
        name: "deformed-chart",
        params: &params::DEFORMED_CHART,
        default_end: MAX_STEPS as f64,
        default_pace: 100.0,
        comparison_steps: axial::SHARED_ITERATIONS,
        gpu_memory_factor: 2.0,
        ..CHART_INFO
    },
};

impl NuclearSimulation {
    /// This simulation's scene for one `nuclide` of a chart, with the chart's `params`.
    fn scene_of(&'static self, nuclide: &Nuclide, params: &Params) -> Option<Scene> {
        let mut scene = Scene::built_in(self.info.name, &[self]).ok()?;
        for (spec, value) in params.iter() {
            scene.set(spec.key, &value.to_string()).ok()?;
        }
        scene.set(params::N.key(), &nuclide.counts[NEUTRONS].to_string()).ok()?;
        scene.set(params::Z.key(), &nuclide.counts[PROTONS].to_string()).ok()?;
        Some(scene)
    }
}

impl Simulation for NuclearSimulation {
    fn info(&self) -> &SimulationInfo {
        &self.info
    }

    fn shrink(&self, scene: &mut Scene) -> Result<()> {
        let small_size = if self.is_deformed { 1 } else { 3 };
        scene.resize(scene.size.min(small_size))
    }

    fn bytes_needed(&self, scene: &Scene) -> f64 {
        /// Three states, and the matrices and vectors that a hybrid brings to the host.
        const BYTES_PER_SPHERE: f64 = 400e3;
        if self.is_deformed {
            axial::bytes_needed(scene.size, &scene.params)
        } else {
            scene.size as f64 * BYTES_PER_SPHERE
        }
    }

    fn build(&self, scene: &Scene, task: &Task) -> Result<Arc<dyn Setup>> {
        let size = scene.size as usize;
        let nuclides = if self.is_chart {
            nuclide::measured_nuclides(size)
        } else {
            let protons = scene.params.get(params::Z) as u32;
            let neutrons = scene.params.get(params::N) as u32;
            vec![Nuclide::new(protons, neutrons); size]
        };
        Ok(if self.is_deformed {
            Arc::new(axial::DeformedSet::new(nuclides, self.is_chart, &scene.params, task)?)
        } else {
            Arc::new(spherical::NuclideSet::new(nuclides, self.is_chart, &scene.params))
        })
    }
}
