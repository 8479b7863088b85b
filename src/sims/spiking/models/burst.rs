//! Blocks of simple neurons that advance in ticks. Each block feeds itself and the next, place for place.

use anyhow::Result;
use glam::{IVec3, UVec3, Vec3};
use rayon::prelude::*;

use super::{Model, NETWORK, places};
use crate::model::{ParamSpec, Params, Scene, SimulationInfo, Task};
use crate::numerics::random::{below, threefry};
use crate::sims::spiking::blueprint::{Blueprint, Group};
use crate::sims::spiking::engine::neuron::{BURSTING, Cell, Population, chance, share};
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::engine::{Stream, Tuning};
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, count, eta, g, in_degree, real};
use crate::sims::spiking::validate;

const BLOCKS: [&str; 3] = ["sensing", "relaying", "acting"];
const TICK_SECONDS: f64 = 1e-3;
/// The engine's units in one of the model's, so that a leak is not lost to rounding.
const UNIT: f64 = 64.0;
const BYTE_VALUES: u32 = 256;
/// One neuron in so many inhibits, and one input in so many comes from the block before.
const INHIBITORY_RARITY: u32 = 5;
const FORWARD_RARITY: u32 = 3;
/// A source lies within so many places of its target, along each axis.
const REACH: i32 = 2;
/// At `eta` = 1, a sensing neuron is kicked to its threshold so often in a tick.
const KICKS: f64 = 0.003;
/// Between two blocks, as a share of a block's side.
const GAP: f32 = 0.3;

const G: ParamSpec =
    g([0.0, 1.0, 8.0], "An inhibitory synapse's strength over an excitatory one's, as far as a byte holds.");
const ETA: ParamSpec =
    eta([0.0, 1.0, 50.0], "Random kicks to the first block: three a second for each neuron, times this.");
const STRENGTH: ParamSpec =
    count("strength", "Strength", [0, 8, 255], "A synapse adds its sign, times its weight, times this.");
const THRESHOLD: ParamSpec =
    count("threshold", "Threshold", [1, 4000, 100_000], "The potential at which a neuron may fire.").folded();
const LEAK: ParamSpec = real(
    "leak",
    "Leak",
    "",
    [0.0, 0.2, 1.0],
    "The share of its potential that a neuron loses in a tick without a spike.",
);
const EXCITABILITY: ParamSpec =
    real("excitability", "Excitability", "", [0.0, 1.0, 1.0], "The probability that a neuron at its threshold fires.")
        .folded();
const REFRACTORY: ParamSpec =
    count("refractory", "Refractory ticks", [0, 1, 100], "Ticks after a spike in which input is lost.").folded();
const LIMIT: ParamSpec =
    count("limit", "Burst limit", [0, 2, 100], "After so many spikes running, a neuron snoozes. 0 is no limit.")
        .folded();
const SNOOZE: ParamSpec = count("snooze", "Snooze ticks", [0, 30, 200], "Further ticks of rest after a full burst.");
const DRIVE: ParamSpec =
    count("drive", "Steady drive", [0, 0, 100_000], "Added to every neuron at every tick.").folded();
const IN_DEGREE: ParamSpec = in_degree([0, 30, 200], "Synapses onto each neuron.");

pub static BURST: Model = Model {
    info: SimulationInfo {
        name: "burst",
        params: &[
            ETA,
            STRENGTH,
            LEAK,
            SNOOZE,
            G.folded(),
            THRESHOLD,
            EXCITABILITY,
            REFRACTORY,
            LIMIT,
            DRIVE,
            IN_DEGREE,
            SETTLE,
            WATCH,
            SYNAPSES,
            EXPORT_WIRING,
        ],
        smallest_size: 3,
        default_size: 41_472,
        comparison_steps: 500,
        cases: &[validate::BURST],
        ..NETWORK
    },
    bytes_needed: |scene| {
        super::bytes_needed(scene.size as f64, scene.size as f64 * scene.params.number(&IN_DEGREE), 1.0)
    },
    blueprint,
};

/// A code is a weight's byte, and above that a bit for inhibition.
fn tune(params: &Params) -> Tuning {
    let scaled = |spec| (params.number(spec) * UNIT) as i32;
    let population = |block: usize| Population {
        kind: BURSTING,
        // A chance cannot be zero.
        threshold: if params.number(&EXCITABILITY) > 0.0 { scaled(&THRESHOLD) } else { i32::MAX },
        refractory: params.number(&REFRACTORY) as u32,
        bias: scaled(&DRIVE),
        decay: share(params.number(&LEAK) / 2.0),
        adaptation: params.number(&SNOOZE) as i32,
        burst: params.number(&LIMIT) as i32,
        chance: chance(params.number(&EXCITABILITY)),
        ..Population::driven(if block == 0 { KICKS * params.number(&ETA) } else { 0.0 }, scaled(&THRESHOLD))
    };
    let strength = params.number(&STRENGTH);
    let strengths = [strength, -(strength * params.number(&G)).round().min(u8::MAX.into())];
    Tuning {
        populations: (0..BLOCKS.len()).map(population).collect(),
        weights: strengths
            .iter()
            .flat_map(|strength| (0..BYTE_VALUES).map(move |weight| (f64::from(weight) * strength * UNIT) as i32))
            .collect(),
        ..Tuning::default()
    }
}

fn blueprint(scene: &Scene, task: &Task) -> Result<Blueprint> {
    let side = libm::cbrt(scene.size as f64 / BLOCKS.len() as f64).round() as u32;
    let (per_block, key) = ((side as usize).pow(3), Stream::Wiring.key(scene.seed));
    let (neurons, packing) = (BLOCKS.len() * per_block, Packing::new(BLOCKS.len() * per_block, [1, 1])?);
    anyhow::ensure!(
        packing.codes() >= 2 * BYTE_VALUES as usize,
        "burst holds at most eight million neurons; lower the size"
    );
    let place =
        |neuron: u32| (neuron / per_block as u32, UVec3::new(neuron, neuron / side, neuron / side / side) % side);
    let inputs = |target: u32, inputs: &mut Vec<[u32; 2]>| {
        let input = |index: u32| {
            const SPAN: u32 = 2 * REACH as u32 + 1;
            let ((block, own), [word, spare]) = (place(target), threefry(key, [target, index]));
            let choice = below(word, SPAN.pow(3));
            let offset = (UVec3::new(choice, choice / SPAN, choice / SPAN / SPAN) % SPAN).as_ivec3() - REACH;
            let near = (own.as_ivec3() + offset).clamp(IVec3::ZERO, IVec3::splat(side as i32 - 1)).as_uvec3();
            let from = block.saturating_sub(index.is_multiple_of(FORWARD_RARITY).into());
            let source = from * per_block as u32 + near.x + side * (near.y + side * near.z);
            let inhibits = below(threefry(key, [source, u32::MAX])[0], INHIBITORY_RARITY) == 0;
            [source, packing.traits(1, u32::from(inhibits) * BYTE_VALUES + below(spare, BYTE_VALUES))]
        };
        inputs.extend((0..scene.params.number(&IN_DEGREE) as u32).map(input));
    };
    let wiring = Wiring::from_inputs(neurons, packing, &inputs, task)?;
    let position = |neuron: u32| {
        let (block, own) = place(neuron);
        0.7 * ((own.as_vec3() + places::random_point(scene.seed, neuron, 0)) / side as f32
            + Vec3::X * block as f32 * (1.0 + GAP))
    };
    let groups = BLOCKS.map(|name| Group { name: name.to_owned(), neurons: per_block, weight_units: [UNIT; 2] });
    let positions = (0..neurons as u32).into_par_iter().map(position).collect();
    Ok(Blueprint {
        step_seconds: TICK_SECONDS,
        usual_rate: 30.0,
        potential_unit: ("", UNIT),
        potential_range: [0.0, scene.params.number(&THRESHOLD) as f32],
        notes: vec!["A tick counts as 1 ms.".to_owned()],
        ..Blueprint::new(groups.into(), wiring, Box::new(tune), vec![Cell::default(); neurons], positions)
    })
}
