//! The cortical microcircuit of Potjans and Diesmann (2014), at any scale.

use anyhow::Result;
use libm::log1p;

use super::circuit::Circuit;
use super::model::{Model, NETWORK_INFO};
use super::population::{Distribution, PopulationSpec};
use super::positions;
use super::projection::Projection;
use crate::model::{Param, Scene, SimulationInfo, Task};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree_or_auto};

pub const NAMES: [&str; 8] = ["L23E", "L23I", "L4E", "L4I", "L5E", "L5I", "L6E", "L6I"];
const NEURONS: [f64; 8] = [20683.0, 5834.0, 21915.0, 5479.0, 4850.0, 1065.0, 14395.0, 2948.0];
pub const FULL_SIZE: u64 = 77_169;
const EXTERNAL_IN_DEGREES: [f64; 8] = [1600.0, 1500.0, 2100.0, 1900.0, 2000.0, 1900.0, 2900.0, 2100.0];
const INITIAL_MEANS_MV: [f64; 8] = [-68.28, -63.16, -63.33, -63.45, -63.11, -61.66, -66.72, -61.43];
const INITIAL_DEVIATIONS_MV: [f64; 8] = [5.36, 4.57, 4.74, 4.94, 4.94, 4.55, 5.46, 4.48];
/// Each population's rate in the full-scale model, in Hz.
pub const FULL_RATES: [f64; 8] = [0.903, 2.965, 4.414, 5.876, 7.569, 8.633, 1.105, 7.829];
/// The rate on each external input, in Hz.
const EXTERNAL_RATE: f64 = 8.0;
/// The probability that a pair of neurons is joined at least once, by target population and then by source.
const PROBABILITIES: [[f64; 8]; 8] = [
    [0.1009, 0.1689, 0.0437, 0.0818, 0.0323, 0.0, 0.0076, 0.0],
    [0.1346, 0.1371, 0.0316, 0.0515, 0.0755, 0.0, 0.0042, 0.0],
    [0.0077, 0.0059, 0.0497, 0.135, 0.0067, 0.0003, 0.0453, 0.0],
    [0.0691, 0.0029, 0.0794, 0.1597, 0.0033, 0.0, 0.1057, 0.0],
    [0.1004, 0.0622, 0.0505, 0.0057, 0.0831, 0.3726, 0.0204, 0.0],
    [0.0548, 0.0269, 0.0257, 0.0022, 0.06, 0.3158, 0.0086, 0.0],
    [0.0156, 0.0066, 0.0211, 0.0166, 0.0572, 0.0197, 0.0396, 0.2252],
    [0.0364, 0.001, 0.0034, 0.0005, 0.0277, 0.008, 0.0658, 0.1443],
];
/// The excitatory weight in pA. It gives a potential that peaks at 0.15 mV.
pub const WEIGHT: f64 = 87.8085;
const DEFAULT_G: f64 = 4.0;
/// The one projection of twice the weight: its source and its target.
const DOUBLED: [&str; 2] = ["L4E", "L23E"];
/// A size within this fraction of the full one means the full one.
const FULL_SIZE_TOLERANCE: f64 = 0.04;

const G: Param<f64> = g([0.0, DEFAULT_G, 8.0]).help("Strength of an inhibitory synapse over an excitatory one.").live();
const ETA: Param<f64> = eta([0.0, 1.0, 3.0]).help("The external input, over the model's 8 Hz on each synapse.").live();
const IN_DEGREE: Param<Option<f64>> = in_degree_or_auto([1.0, 3873.0])
    .help("Synapses onto a neuron on average. With auto they shrink with the size, from 3,873 at full size.");

pub static MICROCIRCUIT: Model = Model {
    info: SimulationInfo {
        name: "microcircuit",
        params: &[G.spec, ETA.spec, IN_DEGREE.spec, SETTLE.spec, WATCH.spec, SYNAPSES.spec, EXPORT_WIRING.spec],
        min_size: 100,
        default_size: 7717,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| circuit(scene).bytes_needed(),
    network_spec,
};

pub fn cell() -> PopulationSpec {
    PopulationSpec {
        rest: -65.0,
        reset: -65.0,
        threshold: -50.0,
        tau_m: 10.0,
        tau_syn: Some(0.5),
        capacitance: Some(250.0),
        ..PopulationSpec::default()
    }
}

fn is_inhibitory(population: usize) -> bool {
    NAMES[population].ends_with('I')
}

/// The number of random synapses that joins a pair with the published probability, at full size.
fn full_synapses(from: usize, to: usize) -> f64 {
    log1p(-PROBABILITIES[to][from]) / libm::log(1.0 - 1.0 / (NEURONS[from] * NEURONS[to]))
}

/// A projection's mean weight in pA, at full size and before `g`.
fn weight(from: usize, to: usize) -> f64 {
    match [NAMES[from], NAMES[to]] {
        DOUBLED => 2.0 * WEIGHT,
        _ if is_inhibitory(from) => -WEIGHT,
        _ => WEIGHT,
    }
}

/// The size of a scene's circuit, relative to the full model.
struct Scales {
    neurons: f64,
    in_degree: f64,
}

impl Scales {
    fn of(scene: &Scene) -> Self {
        let requested = scene.size as f64 / FULL_SIZE as f64;
        let neurons = if (requested - 1.0).abs() < FULL_SIZE_TOLERANCE { 1.0 } else { requested };
        let full_in_degree = pairs().map(|[from, to]| full_synapses(from, to)).sum::<f64>() / FULL_SIZE as f64;
        let in_degree = scene.params.get(IN_DEGREE).map_or(neurons, |chosen| chosen / full_in_degree);
        Self { neurons, in_degree: in_degree.min(1.0) }
    }
}

/// The source and the target population of every projection.
fn pairs() -> impl Iterator<Item = [usize; 2]> {
    (0..NAMES.len()).flat_map(|to| (0..NAMES.len()).map(move |from| [from, to]))
}

/// The circuit at the scene's size.
///
/// Fewer inputs get heavier weights, which keeps the variance of the input. A steady current restores its mean.
pub fn circuit(scene: &Scene) -> Circuit {
    let scales = Scales::of(scene);
    let base = cell();
    // `charge_rate` is the full model's sum of weight times rate over a neuron's inputs, in pA/s.
    let lost_current =
        |charge_rate: f64| base.tau_syn.unwrap_or(0.0) / 1e3 * (1.0 - scales.in_degree.sqrt()) * charge_rate;

    let population = |to: usize| {
        let charge_rate_from = |from: usize| {
            let factor = if is_inhibitory(from) { DEFAULT_G } else { 1.0 };
            factor * weight(from, to) * full_synapses(from, to) / NEURONS[to] * FULL_RATES[from]
        };
        let spec = PopulationSpec {
            rest: base.rest + base.resistance() * lost_current((0..NAMES.len()).map(charge_rate_from).sum()),
            current: lost_current(WEIGHT * EXTERNAL_IN_DEGREES[to] * EXTERNAL_RATE),
            drive_rate: scales.in_degree * EXTERNAL_IN_DEGREES[to] * EXTERNAL_RATE,
            drive_weight: WEIGHT / scales.in_degree.sqrt(),
            initial: Some(Distribution::Normal([INITIAL_MEANS_MV[to], INITIAL_DEVIATIONS_MV[to]])),
            ..cell()
        };
        spec.named(NAMES[to], ((scales.neurons * NEURONS[to]).round() as usize).max(1))
    };

    let projection = |[from, to]: [usize; 2]| Projection {
        from: NAMES[from].to_owned(),
        to: NAMES[to].to_owned(),
        synapses: Some((scales.neurons * scales.in_degree * full_synapses(from, to)).round() as u32),
        weight: weight(from, to) / scales.in_degree.sqrt(),
        weight_spread: 0.1,
        delay: if is_inhibitory(from) { 0.75 } else { 1.5 },
        delay_spread: 0.5,
        ..Projection::default()
    };
    Circuit { populations: (0..NAMES.len()).map(population).collect(), projections: pairs().map(projection).collect() }
}

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    /// The heights between which each layer is drawn.
    const LAYERS: [[f32; 2]; 4] = [[0.42, 0.85], [-0.14, 0.26], [-0.42, -0.3], [-0.85, -0.58]];
    const RADIUS: f32 = 0.85;
    let position_of = |population: usize, random: &dyn Fn(u32) -> _| {
        positions::in_cylinder(RADIUS, LAYERS[population / 2], random(0))
    };
    Ok(NetworkSpec {
        typical_rate: 3.5,
        potential_range: [-75.0, -50.0],
        notes: vec![format!("The inputs are {:.3} of the full model's.", Scales::of(scene).in_degree)],
        ..circuit(scene).network_spec(scene, &position_of, task)?
    })
}
