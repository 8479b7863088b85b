//! The diffusivity and the time steps of a heat run, from its parameters and the size of its surface.

use anyhow::{Result, ensure};

use super::params::{GROWING_STEPS, TIME_STEP, UNIT};
use super::problem::Problem;
use crate::model::{TimeInfo, format_number};
use crate::sims::fields::evolving::Schedule;

/// With `auto`, the diffusivity is this fraction of the area per second, so that any mesh is watchable in any units.
const AUTO_DIFFUSIVITY_OVER_AREA: f64 = 5e-4;
/// The time step in seconds at the automatic diffusivity.
const DEFAULT_STEP_SECONDS: f64 = 0.02;
/// Where the diffusivity times the step is over this many times the area, the step's matrix is too close to singular.
const MAX_FOURIER_NUMBER: f64 = 1e4;
/// The first of growing steps is as short as the response time of the quickest vertex in this many.
const QUICKEST_ONE_IN: usize = 20;

pub struct Timing {
    /// The area of the surface in m².
    square_metres: f64,
    /// The diffusivity in m²/s.
    pub diffusivity: f64,
    /// The diffusivity in mesh units squared per second.
    pub mesh_diffusivity: f64,
    /// How many times as long the heat takes as at the automatic diffusivity. `None` where it is automatic.
    pace_factor: Option<f64>,
    /// The step in seconds that spreads the heat as far as [`DEFAULT_STEP_SECONDS`] does at the automatic diffusivity.
    default_step: f64,
    pub schedule: Schedule,
}

/// The diffusivity in m²/s: the one that is given, or else one that makes a model of `mesh_area` watchable.
pub fn diffusivity(problem: &Problem, mesh_area: f64) -> f64 {
    problem.properties.diffusivity.unwrap_or(AUTO_DIFFUSIVITY_OVER_AREA * mesh_area * problem.metres.powi(2))
}

impl Timing {
    /// `mesh_area` is the area in mesh units, and `file_area` the same area in file units. `response_times` gives the
    /// seconds in which each row follows its neighbours, for a diffusivity in mesh units.
    pub fn new(
        problem: &Problem,
        mesh_area: f64,
        file_area: f64,
        response_times: impl FnOnce(f64) -> Vec<f64>,
    ) -> Result<Self> {
        let params = &problem.scene.params;
        let square_metres = file_area * params.get(UNIT).in_metres().powi(2);
        let auto_diffusivity = AUTO_DIFFUSIVITY_OVER_AREA * square_metres;
        let chosen_diffusivity = problem.properties.diffusivity;
        let diffusivity = chosen_diffusivity.unwrap_or(auto_diffusivity);
        let mesh_diffusivity = diffusivity * mesh_area / square_metres;
        let pace_factor = chosen_diffusivity.map(|chosen| auto_diffusivity / chosen);

        let default_step = DEFAULT_STEP_SECONDS * pace_factor.unwrap_or(1.0);
        let max_step = MAX_FOURIER_NUMBER * square_metres / diffusivity;
        let schedule = match params.get(TIME_STEP) {
            Some(step) => Schedule::uniform(step),
            None if chosen_diffusivity.is_some() && params.get(GROWING_STEPS) => {
                growing_schedule(response_times(mesh_diffusivity), default_step, max_step)
            }
            None => Schedule::uniform(default_step),
        };
        ensure!(
            schedule.first_step <= max_step,
            "heat would cross the model many times over in one step; shorten time_step, or check unit"
        );
        Ok(Self { square_metres, diffusivity, mesh_diffusivity, pace_factor, default_step, schedule })
    }

    fn steps_grow(&self) -> bool {
        self.schedule.max_level > 0
    }

    pub fn info(&self) -> TimeInfo {
        TimeInfo {
            step_time: self.schedule.first_step,
            pace_factor: self.pace_factor,
            max_paced_step: self.steps_grow().then_some(self.default_step),
            ..TimeInfo::default()
        }
    }

    /// Tells the user the area, the diffusivity and the step in SI units.
    pub fn note(&self) -> String {
        format!(
            "The area is {} m², the diffusivity {} m²/s and a step {} s{}.",
            format_number(self.square_metres),
            format_number(self.diffusivity),
            format_number(self.schedule.first_step),
            if self.steps_grow() { " at first. Later steps, and the pace, grow with the time" } else { "" }
        )
    }
}

/// Steps that start short enough for the mesh's small triangles, and double up to `max_step`.
fn growing_schedule(mut response_times: Vec<f64>, default_step: f64, max_step: f64) -> Schedule {
    let rank = response_times.len() / QUICKEST_ONE_IN;
    let quickest = *response_times.select_nth_unstable_by(rank, f64::total_cmp).1;

    // The first step is the default over a power of two, so that it does not depend on the last bits of the mesh.
    let halvings = (default_step / quickest).log2().ceil().max(0.0);
    let first_step = default_step / 2f64.powi(halvings as i32);
    Schedule { first_step, max_level: (max_step / first_step).log2() as u32 }
}
