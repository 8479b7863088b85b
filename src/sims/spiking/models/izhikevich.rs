//! A sheet of Izhikevich's (2003) neurons. Each hears its neighbours, the farther ones later, so waves travel.

use anyhow::Result;
use glam::{DVec2, Vec3, vec3};
use rayon::prelude::*;

use super::cells::Cells;
use super::circuit::of_populations;
use super::{Model, NETWORK, excitatory_share, places};
use crate::model::{ParamKind, ParamSpec, Params, Scene, SimulationInfo, Task, Tool, Value};
use crate::numerics::random::{normal, threefry};
use crate::sims::spiking::blueprint::{Blueprint, STEP_MS};
use crate::sims::spiking::engine::Stream;
use crate::sims::spiking::engine::neuron::MILLIVOLT;
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::params::{
    EXPORT_WIRING, PICK, SETTLE, SILENCE, STIMULATE, SYNAPSES, WATCH, eta, g, in_degree, real,
};
use crate::sims::spiking::validate;

/// Regular spiking, intrinsically bursting, chattering, fast spiking, low threshold, thalamo-cortical and resonator.
pub const TYPE_NAMES: [&str; 7] = ["rs", "ib", "ch", "fs", "lts", "tc", "rz"];
/// `a`, `b`, `c` and `d` of each.
pub const TYPES: [[f64; 4]; 7] = [
    [0.02, 0.2, -65.0, 8.0],
    [0.02, 0.2, -55.0, 4.0],
    [0.02, 0.2, -50.0, 2.0],
    [0.1, 0.2, -65.0, 2.0],
    [0.02, 0.25, -65.0, 2.0],
    [0.02, 0.25, -65.0, 0.05],
    [0.1, 0.26, -65.0, 2.0],
];
const FAST_SPIKING: usize = 3;
/// In mV.
const JUMP: f64 = 1.8;
const NOISE_JUMP: f64 = 1.0;
/// In Hz.
const NOISE_RATE: f64 = 1900.0;
/// The standard deviation of a source's offset along each axis, in spacings of the excitatory neurons.
const REACH: f64 = 3.0;
/// In ms: at no distance, for each reach of distance, and at most.
const SHORTEST_DELAY: f64 = 1.0;
const DELAY_PER_REACH: f64 = 0.8;
const LONGEST_DELAY: f64 = 4.0;
/// Where the neurons start in mid-spike, so that a wave is under way at once.
const FIRST_WAVE: DVec2 = DVec2::new(0.3, 0.6);

const G: ParamSpec = g([0.0, 1.5, 8.0], "Strength of an inhibitory synapse over an excitatory one.");
const ETA: ParamSpec =
    eta([0.0, 1.0, 8.0], "Noise onto each excitatory neuron: 1,900 jumps of 1 mV a second, times this.");
const CURRENT: ParamSpec =
    real("current", "Steady current, I", "", [0.0, 0.0, 20.0], "Into each excitatory neuron, in mV per ms.");
const CELL: ParamSpec = ParamSpec {
    kind: ParamKind::Choice(&TYPE_NAMES),
    default: Value::Choice(TYPE_NAMES[0]),
    ..real(
        "cell",
        "Excitatory type",
        "",
        [0.0; 3],
        "Izhikevich's name for the excitatory neurons. The inhibitory ones are fs.",
    )
};
const IN_DEGREE: ParamSpec = in_degree([0, 100, 500], "Synapses onto each neuron. Four in five are excitatory.");

pub static IZHIKEVICH: Model = Model {
    info: SimulationInfo {
        name: "izhikevich",
        params: &[G, ETA, CURRENT, CELL, IN_DEGREE, SETTLE, WATCH, SYNAPSES, EXPORT_WIRING],
        tools: &[Tool { is_default: true, ..STIMULATE }, SILENCE, PICK],
        default_size: 20_480,
        cases: &[validate::IZHIKEVICH],
        ..NETWORK
    },
    bytes_needed: |scene| {
        let neurons = scene.size as f64;
        super::bytes_needed(neurons, neurons * scene.params.number(&IN_DEGREE), LONGEST_DELAY / STEP_MS)
    },
    blueprint,
};

/// A population as a grid over the unit square.
#[derive(Clone, Copy)]
struct Grid {
    first: u32,
    side: u32,
}

impl Grid {
    fn place(self, neuron: u32) -> DVec2 {
        let index = neuron - self.first;
        (DVec2::new((index % self.side).into(), (index / self.side).into()) + 0.5) / f64::from(self.side)
    }

    /// The neuron at `place`, which is mirrored at the edges.
    fn neuron_at(self, place: DVec2) -> u32 {
        let [column, row] = place
            .to_array()
            .map(|along| (((1.0 - (1.0 - along.abs()).abs()) * f64::from(self.side)) as u32).min(self.side - 1));
        self.first + row * self.side + column
    }
}

fn populations(params: &Params, [excitatory, inhibitory]: [Grid; 2]) -> Vec<Cells> {
    let chosen = params.index(&CELL);
    let of_type = |index: usize, name, grid: Grid| {
        Cells { izhikevich: Some(TYPES[index]), ..Cells::default() }.named(name, grid.side.pow(2) as usize)
    };
    let noisy = Cells { drive_rate: NOISE_RATE, drive_weight: NOISE_JUMP, ..of_type(chosen, "excitatory", excitatory) };
    vec![noisy, of_type(FAST_SPIKING, "inhibitory", inhibitory)]
}

fn blueprint(scene: &Scene, task: &Task) -> Result<Blueprint> {
    let side = (excitatory_share(scene.size as usize) as f64).sqrt().round() as u32;
    let grids = [Grid { first: 0, side }, Grid { first: side * side, side: side.div_ceil(2) }];
    let place = |neuron: u32| grids[usize::from(neuron >= grids[1].first)].place(neuron);
    let (neurons, in_degree) = (grids[1].first + grids[1].side.pow(2), scene.params.number(&IN_DEGREE) as usize);
    let steps = |delay: f64| (delay.min(LONGEST_DELAY) / STEP_MS).round() as u32;
    let (packing, reach) =
        (Packing::new(neurons as usize, [SHORTEST_DELAY, LONGEST_DELAY].map(steps))?, REACH / f64::from(side));
    let inputs = |target: u32, inputs: &mut Vec<[u32; 2]>| {
        let input = |index: usize| {
            let offset = DVec2::from_array(normal(threefry(Stream::Wiring.key(scene.seed), [target, index as u32])));
            let population = usize::from(index >= excitatory_share(in_degree));
            let source = grids[population].neuron_at(place(target) + reach * offset);
            let delay = SHORTEST_DELAY + DELAY_PER_REACH * place(source).distance(place(target)) / reach;
            [source, packing.traits(steps(delay), population as u32)]
        };
        inputs.extend((0..in_degree).map(input));
    };
    let wiring = Wiring::from_inputs(neurons as usize, packing, &inputs, task)?;

    let position = |neuron: u32| {
        // A regular grid would show moiré.
        let (flat, jitter) = (
            2.0 * place(neuron).as_vec2() - 1.0,
            1.4 * (places::random_point(scene.seed, neuron, 0) - 0.5) / side as f32,
        );
        vec3(flat.x, if neuron < grids[1].first { 0.0 } else { -0.04 }, flat.y) + jitter
    };
    let positions: Vec<Vec3> = (0..neurons).into_par_iter().map(position).collect();
    let mut usual = of_populations(
        populations(&scene.params, grids),
        vec![JUMP * MILLIVOLT, -JUMP * MILLIVOLT],
        wiring,
        positions,
        scene.seed,
    );
    let first_wave = (0..grids[1].first).filter(|&neuron| place(neuron).distance(FIRST_WAVE) < 2.0 * reach);
    first_wave.for_each(|neuron| usual.cells[neuron as usize].potential = 0);
    let tune = move |params: &Params| {
        let (mut tuning, excitatory) = ((usual.tune)(params), populations(params, grids).swap_remove(0));
        // `eta` is for the noise alone.
        let drive_rate = excitatory.drive_rate * params.number(&ETA);
        tuning.populations[0] = Cells { drive_rate, current: params.number(&CURRENT), ..excitatory }.population(1.0);
        tuning
    };
    Ok(Blueprint { tune: Box::new(tune), usual_rate: 6.0, ..usual })
}
