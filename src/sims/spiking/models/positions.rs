//! Where the neurons of a model with no geometry are drawn. Each shape maps a random point of the unit cube.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use libm::{cbrtf, cosf, sinf};

use crate::numerics::random::{threefry, unit};
use crate::sims::spiking::engine::random_stream::Stream;

pub const ONLY_FOR_SHOW: &str = "The neurons' positions are only for show.";

const LOBE_HALF_AXES: Vec3 = vec3(0.62, 0.68, 1.0);
const FISSURE_HALF_WIDTH: f32 = 0.13;
/// The side of a lobe that faces the fissure is flattened to this fraction of its depth.
const MEDIAL_FLATNESS: f32 = 0.12;
/// The underside of a lobe is flattened to this fraction of its depth.
const BASAL_FLATNESS: f32 = 0.62;
/// The fraction of the neurons on the side that faces the fissure.
const MEDIAL_FRACTION: f32 = 0.12;
const FOLD_DEPTH: f32 = 0.1;
const FOLD_FREQUENCY: f32 = 7.0;
/// No neuron lies where a fold is lower than this, so that the grooves show.
const MIN_FOLD_HEIGHT: f32 = 0.55;
/// The layer that each of two populations fills, as fractions of a lobe's radius.
const LAYERS: [[f32; 2]; 2] = [[0.97, 1.0], [0.86, 0.95]];

/// A uniform point of the unit cube, which is independent for each neuron and each attempt.
pub fn random_point(seed: u32, neuron: u32, attempt: u32) -> Vec3 {
    let [[x, y], [z, _]] = [0, 1].map(|half| threefry(Stream::Positions.key(seed), [neuron, 2 * attempt + half]));
    Vec3::from_array([x, y, z].map(|word| unit(word) as f32))
}

/// A uniform point between two spheres of these radii.
pub fn in_shell([inner, outer]: [f32; 2], random: Vec3) -> Vec3 {
    let radius = cbrtf(inner.powi(3) + (outer.powi(3) - inner.powi(3)) * random.z);
    let height = 2.0 * random.x - 1.0;
    let from_axis = (1.0 - height * height).max(0.0).sqrt();
    radius * vec3(from_axis * cosf(TAU * random.y), height, from_axis * sinf(TAU * random.y))
}

/// A uniform point of an upright cylinder between two heights.
pub fn in_cylinder(radius: f32, [low, high]: [f32; 2], random: Vec3) -> Vec3 {
    let from_axis = radius * random.x.sqrt();
    vec3(from_axis * cosf(TAU * random.y), low + (high - low) * random.z, from_axis * sinf(TAU * random.y))
}

/// A point on two folded lobes like a brain's, with the first population outside and the second within.
pub fn on_lobes(population: usize, random: &dyn Fn(u32) -> Vec3) -> Vec3 {
    let mut candidates = (1..).map(|attempt| LobePoint::new(random(attempt)));
    let chosen = candidates.find(|candidate| candidate.fold_height > MIN_FOLD_HEIGHT).unwrap_or_default();

    let [inner, outer] = LAYERS[population];
    let radius = inner + (outer - inner) * chosen.depth;
    let flatness =
        Vec3::select(chosen.direction.cmplt(Vec3::ZERO), vec3(MEDIAL_FLATNESS, BASAL_FLATNESS, 1.0), Vec3::ONE);
    let point = chosen.direction * LOBE_HALF_AXES * flatness * radius * (1.0 + FOLD_DEPTH * chosen.fold_height);

    let side = random(0).x - 0.5;
    point.with_x((point.x + FISSURE_HALF_WIDTH).copysign(side))
}

#[derive(Default)]
struct LobePoint {
    /// From the lobe's centre. Negative x faces the fissure.
    direction: Vec3,
    /// From 0 in a groove to 1 on top of a fold.
    fold_height: f32,
    /// How far through its layer the point lies, from 0 to 1.
    depth: f32,
}

impl LobePoint {
    fn new(random: Vec3) -> Self {
        let lateral = if random.x < MEDIAL_FRACTION {
            -random.x / MEDIAL_FRACTION
        } else {
            (random.x - MEDIAL_FRACTION) / (1.0 - MEDIAL_FRACTION)
        };
        let from_axis = (1.0 - lateral * lateral).max(0.0).sqrt();
        let angle = TAU * random.y;
        let direction = vec3(lateral, from_axis * cosf(angle), from_axis * sinf(angle));

        // Folds run across z, and the other two terms make them wander.
        let phase = FOLD_FREQUENCY * direction;
        let fold_height = sinf(phase.z + 1.4 * sinf(phase.x) + 0.9 * cosf(0.8 * phase.y)).abs();
        Self { direction, fold_height, depth: random.z }
    }
}
