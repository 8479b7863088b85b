//! Cubic blocks of simple neurons that advance in ticks. A neuron has inputs from near its own coordinates, in its own
//! block and in the one before.

use anyhow::{Result, ensure};
use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::memory::network_bytes;
use super::model::{Model, NETWORK_INFO};
use super::positions::random_point;
use crate::model::{Param, Params, Scene, SimulationInfo, Task};
use crate::numerics::random::{below, threefry};
use crate::sims::spiking::engine::constants::Coefficients;
use crate::sims::spiking::engine::fixed_point::{probability_cutoff, to_fixed};
use crate::sims::spiking::engine::network_spec::{NetworkSpec, PopulationInfo, PotentialUnit};
use crate::sims::spiking::engine::neuron::{BURSTING, Neuron, Population};
use crate::sims::spiking::engine::random_stream::Stream;
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};

const BLOCKS: [&str; 3] = ["sensing", "relaying", "acting"];
const TICK_SECONDS: f64 = 1e-3;
/// The engine's units in one of the model's, so that a leak is not lost to rounding.
const UNIT: f64 = 64.0;
const BYTE_VALUES: u32 = 256;
/// One neuron in this many inhibits.
const NEURONS_PER_INHIBITORY: u32 = 5;
/// One input in this many comes from the block before.
const INPUTS_PER_FEEDFORWARD: u32 = 3;
/// A source lies within this many grid spacings of its target, along each axis.
const REACH: i32 = 2;
/// At `eta` = 1, a sensing neuron is kicked to its threshold this often in a tick.
const KICKS_PER_TICK: f64 = 0.003;
/// The drawn side of a block.
const DRAWN_SIDE: f32 = 0.7;
/// The drawn gap between two blocks, as a fraction of a block's side.
const GAP: f32 = 0.3;

const G: Param<f64> = g([0.0, 1.0, 8.0])
    .help("An inhibitory synapse's strength over an excitatory one's, as far as a byte holds.")
    .live();
pub const ETA: Param<f64> =
    eta([0.0, 1.0, 50.0]).help("Random kicks to the first block: three a second for each neuron, times this.").live();
const STRENGTH: Param<usize> = Param::count("strength", "Synapse strength", [0, 8, 255])
    .help("A synapse adds its sign, times its weight, times this.")
    .live();
pub const THRESHOLD: Param<usize> = Param::count("threshold", "Threshold", [1, 4000, 100_000])
    .help("The potential at which a neuron may fire.")
    .live()
    .folded();
const LEAK: Param<f64> = Param::real("leak", "Leak", [0.0, 0.2, 1.0])
    .help("The share of its potential that a neuron loses in a tick without a spike.")
    .live();
const EXCITABILITY: Param<f64> = Param::real("excitability", "Excitability", [0.0, 1.0, 1.0])
    .help("The probability that a neuron at its threshold fires.")
    .live()
    .folded();
pub const REFRACTORY: Param<usize> = Param::count("refractory", "Rest after a spike", [0, 1, 100])
    .help("Ticks after a spike in which input is lost.")
    .live()
    .folded();
pub const LIMIT: Param<usize> = Param::count("limit", "Burst limit", [0, 2, 100])
    .help("After so many spikes running, a neuron snoozes. 0 is no limit.")
    .live()
    .folded();
pub const SNOOZE: Param<usize> =
    Param::count("snooze", "Rest after a burst", [0, 30, 200]).help("Further ticks of rest after a full burst.").live();
pub const DRIVE: Param<usize> =
    Param::count("drive", "Steady drive", [0, 0, 100_000]).help("Added to every neuron at every tick.").live().folded();
pub const IN_DEGREE: Param<usize> = in_degree([0, 30, 200]).help("Synapses onto each neuron.");

pub static BURST: Model = Model {
    info: SimulationInfo {
        name: "burst",
        params: &[
            ETA.spec,
            STRENGTH.spec,
            LEAK.spec,
            SNOOZE.spec,
            G.folded().spec,
            THRESHOLD.spec,
            EXCITABILITY.spec,
            REFRACTORY.spec,
            LIMIT.spec,
            DRIVE.spec,
            IN_DEGREE.spec,
            SETTLE.spec,
            WATCH.spec,
            SYNAPSES.spec,
            EXPORT_WIRING.spec,
        ],
        min_size: 3,
        default_size: 41_472,
        comparison_steps: 500,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| network_bytes(scene.size as f64, scene.size as f64 * scene.params.get(IN_DEGREE) as f64, 1.0),
    network_spec,
};

fn population(params: &Params, block: usize) -> Population {
    let in_engine_units = |param: Param<usize>| (params.get(param) as f64 * UNIT) as i32;
    let threshold = in_engine_units(THRESHOLD);
    let excitability = params.get(EXCITABILITY);
    let kicks_per_tick = if block == 0 { KICKS_PER_TICK * params.get(ETA) } else { 0.0 };
    Population {
        kind: BURSTING,
        // No cutoff stands for a probability of zero, so an unreachable threshold does.
        threshold: if excitability > 0.0 { threshold } else { i32::MAX },
        refractory_steps: params.get(REFRACTORY) as u32,
        bias: in_engine_units(DRIVE),
        decay: to_fixed(params.get(LEAK) / 2.0),
        adaptation: params.get(SNOOZE) as i32,
        burst_limit: params.get(LIMIT) as i32,
        firing_cutoff: probability_cutoff(excitability),
        ..Population::with_poisson_drive(kicks_per_tick, threshold)
    }
}

/// A weight code is the weight's byte, and above that a bit for inhibition.
fn coefficients(params: &Params) -> Coefficients {
    let excitatory = params.get(STRENGTH) as f64;
    let inhibitory = -(excitatory * params.get(G)).round().min(u8::MAX.into());
    let weights_at = |strength: f64| (0..BYTE_VALUES).map(move |weight| (f64::from(weight) * strength * UNIT) as i32);
    Coefficients {
        populations: (0..BLOCKS.len()).map(|block| population(params, block)).collect(),
        weights: weights_at(excitatory).chain(weights_at(inhibitory)).collect(),
        ..Coefficients::default()
    }
}

/// The coordinates of entry number `index` of a cube, with x running fastest.
fn cube_coordinates(index: u32, side: u32) -> UVec3 {
    UVec3::new(index, index / side, index / side / side) % side
}

/// The numbering of the neurons: block by block, each a cube of `side`.
#[derive(Clone, Copy)]
struct Lattice {
    side: u32,
}

impl Lattice {
    fn neurons_per_block(self) -> usize {
        (self.side as usize).pow(3)
    }

    fn neurons(self) -> usize {
        BLOCKS.len() * self.neurons_per_block()
    }

    fn block_of(self, neuron: u32) -> u32 {
        neuron / self.neurons_per_block() as u32
    }

    /// The neuron of `block` that is nearest to `coordinates`.
    fn neuron_at(self, block: u32, coordinates: IVec3) -> u32 {
        let UVec3 { x, y, z } = coordinates.clamp(IVec3::ZERO, IVec3::splat(self.side as i32 - 1)).as_uvec3();
        block * self.neurons_per_block() as u32 + x + self.side * (y + self.side * z)
    }

    fn drawn_position(self, seed: u32, neuron: u32) -> Vec3 {
        let in_block =
            (cube_coordinates(neuron, self.side).as_vec3() + random_point(seed, neuron, 0)) / self.side as f32;
        DRAWN_SIDE * (in_block + Vec3::X * self.block_of(neuron) as f32 * (1.0 + GAP))
    }

    fn wire(self, scene: &Scene, task: &Task) -> Result<Wiring> {
        /// The side of the cube that a neuron's sources lie in.
        const SPAN: u32 = 2 * REACH as u32 + 1;
        let key = Stream::Wiring.key(scene.seed);
        let in_degree = scene.params.get(IN_DEGREE) as u32;
        let packing = Packing::new(self.neurons(), [1, 1])?;
        ensure!(
            packing.code_count() >= 2 * BYTE_VALUES as usize,
            "burst holds at most eight million neurons; lower the size"
        );

        let inputs = |target: u32, inputs: &mut Vec<[u32; 2]>| {
            let coordinates = cube_coordinates(target, self.side).as_ivec3();
            let input = |index: u32| {
                let [offset_word, weight_word] = threefry(key, [target, index]);
                let offset = cube_coordinates(below(offset_word, SPAN.pow(3)), SPAN).as_ivec3() - REACH;
                let is_feedforward = index.is_multiple_of(INPUTS_PER_FEEDFORWARD);
                let block = self.block_of(target).saturating_sub(is_feedforward.into());
                let source = self.neuron_at(block, coordinates + offset);

                let inhibits = below(threefry(key, [source, u32::MAX])[0], NEURONS_PER_INHIBITORY) == 0;
                let code = u32::from(inhibits) * BYTE_VALUES + below(weight_word, BYTE_VALUES);
                [source, packing.delay_and_code(1, code)]
            };
            inputs.extend((0..in_degree).map(input));
        };
        Wiring::from_inputs(self.neurons(), packing, &inputs, task)
    }
}

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    let lattice = Lattice { side: libm::cbrt(scene.size as f64 / BLOCKS.len() as f64).round() as u32 };
    let wiring = lattice.wire(scene, task)?;
    let populations = BLOCKS.map(|name| PopulationInfo {
        name: name.to_owned(),
        neurons: lattice.neurons_per_block(),
        weight_units: [UNIT; 2],
        weight_symbol: "",
        current_units: None,
    });
    let initial_neurons = Box::new(move |_| vec![Neuron::default(); lattice.neurons()]);
    let positions = (0..lattice.neurons() as u32)
        .into_par_iter()
        .map(|neuron| lattice.drawn_position(scene.seed, neuron))
        .collect();
    Ok(NetworkSpec {
        step_seconds: TICK_SECONDS,
        typical_rate: 30.0,
        potential_unit: PotentialUnit { symbol: "", engine_units: UNIT },
        potential_range: [0.0, scene.params.get(THRESHOLD) as f32],
        notes: vec!["A tick counts as 1 ms.".to_owned()],
        ..NetworkSpec::new(populations.into(), wiring, Box::new(coefficients), initial_neurons, positions)
    })
}
