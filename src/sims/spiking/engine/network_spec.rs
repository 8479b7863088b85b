//! The description of a network that a model hands to the engine.

use glam::Vec3;

use super::constants::Coefficients;
use super::neuron::{MILLIVOLT, Neuron};
use super::time_step::STEP_MS;
use super::wiring::Wiring;
use crate::columns::ColumnReport;
use crate::model::{Params, Plot};

/// Computes a model's coefficients from the live parameters. It is called again whenever one changes.
pub type CoefficientsFn = Box<dyn Fn(&Params) -> Coefficients + Send + Sync>;

/// Gives every neuron's state at the start of the trial that has this seed.
pub type InitialNeuronsFn = Box<dyn Fn(u32) -> Vec<Neuron> + Send + Sync>;

pub struct NetworkSpec {
    /// One for each of [`Coefficients::populations`].
    pub populations: Vec<PopulationInfo>,
    pub wiring: Wiring,
    pub coefficients: CoefficientsFn,
    pub initial_neurons: InitialNeuronsFn,
    /// Where each neuron is drawn, with y up.
    pub positions: Vec<Vec3>,
    /// Whether inhibition has a current of its own.
    pub has_two_currents: bool,
    /// Whether the network is meant to keep itself firing with no input, so that falling silent is worth a warning.
    pub should_sustain_itself: bool,
    pub step_seconds: f64,
    /// No neuron fires twice within fewer steps, whatever the live parameters. That bounds the events of a batch.
    pub min_spike_interval: u64,
    /// In Hz. It sizes the GPU's passes, the first estimate of the workload, and the colour map.
    pub typical_rate: f64,
    pub potential_unit: PotentialUnit,
    /// The ends of the colour map of the potential, in `potential_unit`.
    pub potential_range: [f32; 2],
    /// Present where the neurons come from a table.
    pub labels: Option<NeuronLabels>,
    /// The host memory of a run, where a file sets its size.
    pub bytes_needed: Option<f64>,
    /// The model's own plots, which follow the raster and the rate.
    pub plots: Vec<Plot>,
    pub notes: Vec<String>,
    /// How the columns of each table were read.
    pub tables: Vec<ColumnReport>,
    pub warnings: Vec<String>,
}

/// What does not change about a population.
#[derive(Clone)]
pub struct PopulationInfo {
    pub name: String,
    pub neurons: usize,
    /// The engine's units in each unit of an exported weight, for excitation and for inhibition onto this population.
    pub weight_units: [f64; 2],
    /// The unit of an exported weight onto this population. It is empty for a pure number, or a table's own unit.
    pub weight_symbol: &'static str,
    /// What a unit of current adds to the population's bias. `None` if input has no effect on it.
    pub current_units: Option<f64>,
}

/// The unit that potentials are shown in.
#[derive(Clone, Copy)]
pub struct PotentialUnit {
    pub symbol: &'static str,
    /// The engine's units in one of this.
    pub engine_units: f64,
}

/// The ids, names and populations that a table gives its neurons.
pub struct NeuronLabels {
    pub ids: Vec<String>,
    /// What each neuron is called besides its id, such as its cell type. Empty for one with no name.
    pub names: Vec<String>,
    /// Each neuron's index into `population_names`.
    pub populations: Vec<u32>,
    pub population_names: Vec<String>,
    /// A hash of the table's wiring, so that a checkpoint is not continued on another.
    pub fingerprint: u64,
}

impl NetworkSpec {
    /// A spec with a step of [`STEP_MS`], potentials in millivolts, and no promise about the intervals between spikes.
    pub fn new(
        populations: Vec<PopulationInfo>,
        wiring: Wiring,
        coefficients: CoefficientsFn,
        initial_neurons: InitialNeuronsFn,
        positions: Vec<Vec3>,
    ) -> Self {
        Self {
            populations,
            wiring,
            coefficients,
            initial_neurons,
            positions,
            has_two_currents: false,
            should_sustain_itself: false,
            step_seconds: STEP_MS / 1e3,
            min_spike_interval: 1,
            typical_rate: 10.0,
            potential_unit: PotentialUnit { symbol: "mV", engine_units: MILLIVOLT },
            potential_range: [-80.0, -50.0],
            labels: None,
            bytes_needed: None,
            plots: Vec::new(),
            notes: Vec::new(),
            tables: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The names of the populations as they are shown. A table's labels need not follow the engine's populations.
    pub fn population_names(&self) -> Vec<String> {
        match &self.labels {
            Some(labels) => labels.population_names.clone(),
            None => self.populations.iter().map(|population| population.name.clone()).collect(),
        }
    }

    /// Each neuron's index into [`Self::population_names`], as the values of a field.
    pub fn population_field(&self) -> Vec<f32> {
        match &self.labels {
            Some(labels) => labels.populations.iter().map(|&index| index as f32).collect(),
            None => (self.populations.iter().enumerate())
                .flat_map(|(index, population)| std::iter::repeat_n(index as f32, population.neurons))
                .collect(),
        }
    }
}
