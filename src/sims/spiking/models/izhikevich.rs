//! A sheet of Izhikevich's (2003) neurons.
//! Each has inputs from its neighbours, with delays that grow with distance, so waves travel.

use anyhow::Result;
use glam::{DVec2, Vec3, vec3};
use rayon::prelude::*;

use super::memory::network_bytes;
use super::model::{Model, NETWORK_INFO};
use super::population::{PopulationSpec, split_four_to_one};
use super::population_network::spec_from_populations;
use super::positions::random_point;
use crate::model::{Param, Params, Scene, SimulationInfo, Task, Tool, choice};
use crate::numerics::random::{normal, threefry};
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::neuron::MILLIVOLT;
use crate::sims::spiking::engine::random_stream::Stream;
use crate::sims::spiking::engine::time_step::STEP_MS;
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::interaction::{SILENCE, STIMULATE, WATCH_TOOL};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};

choice! {
    /// The types of neuron in Izhikevich's paper.
    pub enum CellType {
        RegularSpiking = "rs",
        IntrinsicallyBursting = "ib",
        Chattering = "ch",
        FastSpiking = "fs",
        LowThresholdSpiking = "lts",
        ThalamoCortical = "tc",
        Resonator = "rz",
    }
}

impl CellType {
    /// Izhikevich's `a`, `b`, `c` and `d`.
    pub fn abcd(self) -> [f64; 4] {
        match self {
            Self::RegularSpiking => [0.02, 0.2, -65.0, 8.0],
            Self::IntrinsicallyBursting => [0.02, 0.2, -55.0, 4.0],
            Self::Chattering => [0.02, 0.2, -50.0, 2.0],
            Self::FastSpiking => [0.1, 0.2, -65.0, 2.0],
            Self::LowThresholdSpiking => [0.02, 0.25, -65.0, 2.0],
            Self::ThalamoCortical => [0.02, 0.25, -65.0, 0.05],
            Self::Resonator => [0.1, 0.26, -65.0, 2.0],
        }
    }
}

const WEIGHT_MV: f64 = 1.8;
const NOISE_WEIGHT_MV: f64 = 1.0;
const NOISE_RATE_HZ: f64 = 1900.0;
/// The standard deviation of a source's offset along each axis, in spacings of the excitatory neurons.
const REACH: f64 = 3.0;
const MIN_DELAY_MS: f64 = 1.0;
/// What a distance of [`REACH`] adds to a delay.
const DELAY_PER_REACH_MS: f64 = 0.8;
const MAX_DELAY_MS: f64 = 4.0;
/// The neurons round this point of the unit square start in mid-spike, so that a wave is under way at once.
const FIRST_WAVE: DVec2 = DVec2::new(0.3, 0.6);
/// The width of a drawn neuron's random offset, in units of one over the grid's side. A regular grid would show moiré.
const JITTER: f32 = 1.4;
/// The inhibitory neurons are drawn just under the excitatory ones.
const INHIBITORY_HEIGHT: f32 = -0.04;

const G: Param<f64> = g([0.0, 1.5, 8.0]).help("Strength of an inhibitory synapse over an excitatory one.").live();
const ETA: Param<f64> =
    eta([0.0, 1.0, 8.0]).help("Noise onto each excitatory neuron: 1,900 jumps of 1 mV a second, times this.").live();
const CURRENT: Param<f64> = Param::real("current", "Steady current, I", [0.0, 0.0, 20.0])
    .help("Into each excitatory neuron, in mV per ms.")
    .live();
const CELL: Param<CellType> = Param::choice("cell", "Excitatory type")
    .help("Izhikevich's name for the excitatory neurons. The inhibitory ones are fs.")
    .live();
const IN_DEGREE: Param<usize> =
    in_degree([0, 100, 500]).help("Synapses onto each neuron. Four in five are excitatory.");

pub static IZHIKEVICH: Model = Model {
    info: SimulationInfo {
        name: "izhikevich",
        params: &[
            G.spec,
            ETA.spec,
            CURRENT.spec,
            CELL.spec,
            IN_DEGREE.spec,
            SETTLE.spec,
            WATCH.spec,
            SYNAPSES.spec,
            EXPORT_WIRING.spec,
        ],
        tools: &[Tool { is_default: true, ..STIMULATE }, SILENCE, WATCH_TOOL],
        default_size: 20_480,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| {
        let neurons = scene.size as f64;
        network_bytes(neurons, neurons * scene.params.get(IN_DEGREE) as f64, MAX_DELAY_MS / STEP_MS)
    },
    network_spec,
};

/// A population as a square grid over the unit square.
#[derive(Clone, Copy)]
struct Grid {
    first_neuron: u32,
    side: u32,
}

impl Grid {
    fn neurons(self) -> u32 {
        self.side.pow(2)
    }

    fn point_of(self, neuron: u32) -> DVec2 {
        let index = neuron - self.first_neuron;
        (DVec2::new((index % self.side).into(), (index / self.side).into()) + 0.5) / f64::from(self.side)
    }

    /// The neuron at `point`. A point outside the square is mirrored at the edges.
    fn neuron_at(self, point: DVec2) -> u32 {
        let [column, row] = point.to_array().map(|coordinate| {
            let mirrored = 1.0 - (1.0 - coordinate.abs()).abs();
            ((mirrored * f64::from(self.side)) as u32).min(self.side - 1)
        });
        self.first_neuron + row * self.side + column
    }
}

/// Two grids over the same square. The inhibitory one has half the side.
#[derive(Clone, Copy)]
struct Sheet {
    excitatory: Grid,
    inhibitory: Grid,
}

impl Sheet {
    /// A sheet of about `size` neurons.
    fn new(size: usize) -> Self {
        let [excitatory_count, _] = split_four_to_one(size);
        let side = (excitatory_count as f64).sqrt().round() as u32;
        Self {
            excitatory: Grid { first_neuron: 0, side },
            inhibitory: Grid { first_neuron: side * side, side: side.div_ceil(2) },
        }
    }

    fn neurons(self) -> u32 {
        self.excitatory.neurons() + self.inhibitory.neurons()
    }

    fn is_inhibitory(self, neuron: u32) -> bool {
        neuron >= self.inhibitory.first_neuron
    }

    fn point_of(self, neuron: u32) -> DVec2 {
        let grid = if self.is_inhibitory(neuron) { self.inhibitory } else { self.excitatory };
        grid.point_of(neuron)
    }

    /// [`REACH`] as a distance in the unit square.
    fn reach(self) -> f64 {
        REACH / f64::from(self.excitatory.side)
    }

    fn drawn_position(self, seed: u32, neuron: u32) -> Vec3 {
        let flat = 2.0 * self.point_of(neuron).as_vec2() - 1.0;
        let height = if self.is_inhibitory(neuron) { INHIBITORY_HEIGHT } else { 0.0 };
        let jitter = JITTER * (random_point(seed, neuron, 0) - 0.5) / self.excitatory.side as f32;
        vec3(flat.x, height, flat.y) + jitter
    }

    fn excitatory_spec(self, params: &Params) -> PopulationSpec {
        let spec = PopulationSpec {
            izhikevich: Some(params.get(CELL).abcd()),
            drive_rate: NOISE_RATE_HZ,
            drive_weight: NOISE_WEIGHT_MV,
            ..PopulationSpec::default()
        };
        spec.named("excitatory", self.excitatory.neurons() as usize)
    }

    fn inhibitory_spec(self) -> PopulationSpec {
        let spec = PopulationSpec { izhikevich: Some(CellType::FastSpiking.abcd()), ..PopulationSpec::default() };
        spec.named("inhibitory", self.inhibitory.neurons() as usize)
    }

    /// Draws each neuron's sources from a Gaussian round it. Weight code 0 excites, and 1 inhibits.
    fn wire(self, scene: &Scene, task: &Task) -> Result<Wiring> {
        let in_degree = scene.params.get(IN_DEGREE);
        let [excitatory_inputs, _] = split_four_to_one(in_degree);
        let reach = self.reach();
        let key = Stream::Wiring.key(scene.seed);
        let steps = |delay_ms: f64| (delay_ms.min(MAX_DELAY_MS) / STEP_MS).round() as u32;
        let packing = Packing::new(self.neurons() as usize, [MIN_DELAY_MS, MAX_DELAY_MS].map(steps))?;

        let inputs = |target: u32, inputs: &mut Vec<[u32; 2]>| {
            let target_point = self.point_of(target);
            let input = |index: usize| {
                let inhibits = index >= excitatory_inputs;
                let grid = if inhibits { self.inhibitory } else { self.excitatory };
                let offset = DVec2::from_array(normal(threefry(key, [target, index as u32])));
                let source = grid.neuron_at(target_point + reach * offset);
                let delay_ms = MIN_DELAY_MS + DELAY_PER_REACH_MS * self.point_of(source).distance(target_point) / reach;
                [source, packing.delay_and_code(steps(delay_ms), inhibits.into())]
            };
            inputs.extend((0..in_degree).map(input));
        };
        Wiring::from_inputs(self.neurons() as usize, packing, &inputs, task)
    }
}

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    let sheet = Sheet::new(scene.size as usize);
    let wiring = sheet.wire(scene, task)?;
    let positions =
        (0..sheet.neurons()).into_par_iter().map(|neuron| sheet.drawn_position(scene.seed, neuron)).collect();
    let populations = vec![sheet.excitatory_spec(&scene.params), sheet.inhibitory_spec()];
    let weights = vec![WEIGHT_MV * MILLIVOLT, -WEIGHT_MV * MILLIVOLT];
    let base = spec_from_populations(populations, weights, wiring, positions);

    let initial_neurons = move |seed: u32| {
        let mut neurons = (base.initial_neurons)(seed);
        for neuron in 0..sheet.excitatory.neurons() {
            if sheet.point_of(neuron).distance(FIRST_WAVE) < 2.0 * sheet.reach() {
                neurons[neuron as usize].potential = 0;
            }
        }
        neurons
    };
    let coefficients = move |params: &Params| {
        // `eta` multiplies the noise alone, and not the steady current.
        let excitatory = PopulationSpec {
            drive_rate: NOISE_RATE_HZ * params.get(ETA),
            current: params.get(CURRENT),
            ..sheet.excitatory_spec(params)
        };
        let mut coefficients = (base.coefficients)(params);
        coefficients.populations[0] = excitatory.population(1.0);
        coefficients
    };
    Ok(NetworkSpec {
        coefficients: Box::new(coefficients),
        initial_neurons: Box::new(initial_neurons),
        typical_rate: 6.0,
        ..base
    })
}
