//! What a model hands to the engine.

use glam::Vec3;

use super::engine::Tuning;
use super::engine::neuron::{Cell, MILLIVOLT};
use super::engine::wiring::Wiring;
use crate::columns::ColumnReport;
use crate::model::{Params, Plot};

/// Of every model but `burst`.
pub const STEP_MS: f64 = 0.1;
/// A margin, in steps, for what `f32` and a division do to a time that was written in decimals.
const STEP_SLACK: f64 = 1e-4;
/// Rounding changes a weight by over 1% if it is smaller than this many of the engine's units.
pub const FINEST_WEIGHT: f64 = 50.0;

/// The nearest count of steps. Half a step rounds up.
pub fn whole_steps(milliseconds: f64) -> u32 {
    (milliseconds / STEP_MS + STEP_SLACK).round() as u32
}

pub fn is_between_steps(milliseconds: f64) -> bool {
    (milliseconds / STEP_MS - f64::from(whole_steps(milliseconds))).abs() > STEP_SLACK
}

/// A population as people see it. The blueprint has one for each of the tuning's.
#[derive(Clone)]
pub struct Group {
    pub name: String,
    pub neurons: usize,

    /// The engine's weight for each exported unit, for excitation and for inhibition onto this group.
    pub weight_units: [f64; 2],
}

pub type Tune = Box<dyn Fn(&Params) -> Tuning + Send + Sync>;

pub struct Blueprint {
    pub groups: Vec<Group>,
    pub wiring: Wiring,
    pub tune: Tune,
    pub cells: Vec<Cell>,
    /// With y up.
    pub positions: Vec<Vec3>,
    /// Whether inhibition has a current of its own.
    pub has_two_currents: bool,
    pub step_seconds: f64,
    /// No neuron fires twice within fewer steps, whatever the live parameters.
    pub shortest_interval: u64,
    /// In Hz. It sizes the GPU's passes, the rules' first guess and the colour map.
    pub usual_rate: f64,
    /// The unit that potentials are shown in, and the engine's units in one of it.
    pub potential_unit: (&'static str, f64),
    pub potential_range: [f32; 2],
    /// Where the neurons come from a file.
    pub roster: Option<Roster>,
    /// The host memory of a run, where a file sets its size.
    pub bytes_needed: Option<f64>,
    /// Follow the raster and the rate.
    pub plots: Vec<Plot>,
    pub notes: Vec<String>,
    pub tables: Vec<ColumnReport>,
    pub warnings: Vec<String>,
}

/// What a file says about its neurons.
pub struct Roster {
    pub names: Vec<String>,
    /// Each neuron's index into `population_names`.
    pub populations: Vec<u32>,
    pub population_names: Vec<String>,
    /// A hash of the file's contents, so that a checkpoint is not continued on another.
    pub fingerprint: u64,
}

impl Blueprint {
    /// With the usual step, potentials in millivolts, and no promise about intervals.
    pub fn new(groups: Vec<Group>, wiring: Wiring, tune: Tune, cells: Vec<Cell>, positions: Vec<Vec3>) -> Self {
        Self {
            groups,
            wiring,
            tune,
            cells,
            positions,
            has_two_currents: false,
            step_seconds: STEP_MS / 1e3,
            shortest_interval: 1,
            usual_rate: 10.0,
            potential_unit: ("mV", MILLIVOLT),
            potential_range: [-80.0, -50.0],
            roster: None,
            bytes_needed: None,
            plots: Vec::new(),
            notes: Vec::new(),
            tables: Vec::new(),
            warnings: Vec::new(),
        }
    }
}
