//! Where the neurons of a model with no geometry are drawn.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use libm::{cbrtf, cosf, sinf};

use crate::numerics::random::{threefry, unit};
use crate::sims::spiking::engine::Stream;

pub const ONLY_FOR_SHOW: &str = "The neurons' positions are only for show.";

/// The half-axes of one lobe.
const LOBE: Vec3 = vec3(0.62, 0.68, 1.0);
const FISSURE_HALF_WIDTH: f32 = 0.13;
/// The sides that face the fissure and the ground are pressed flat, to this share of their depth.
const MEDIAL_FLATNESS: f32 = 0.12;
const BASAL_FLATNESS: f32 = 0.62;
/// The share of the neurons on the side that faces the fissure.
const MEDIAL_SHARE: f32 = 0.12;
const FOLD_DEPTH: f32 = 0.1;
const FOLD_FREQUENCY: f32 = 7.0;
/// No neuron lies where a fold is lower than this, so that the grooves show.
const GROOVE_WIDTH: f32 = 0.55;
/// The layers that each kind of neuron fills, as shares of a lobe's radius.
const LAYERS: [[f32; 2]; 2] = [[0.97, 1.0], [0.86, 0.95]];

/// A point of the unit cube.
pub fn random_point(seed: u32, neuron: u32, attempt: u32) -> Vec3 {
    let [[x, y], [z, _]] = [0, 1].map(|half| threefry(Stream::Places.key(seed), [neuron, 2 * attempt + half]));
    Vec3::from_array([x, y, z].map(|word| unit(word) as f32))
}

/// A point of the unit cube, moved to between two spheres.
pub fn in_shell([inner, outer]: [f32; 2], random: Vec3) -> Vec3 {
    let (height, radius) = (2.0 * random.x - 1.0, cbrtf(inner.powi(3) + (outer.powi(3) - inner.powi(3)) * random.z));
    let reach = (1.0 - height * height).max(0.0).sqrt();
    radius * vec3(reach * cosf(TAU * random.y), height, reach * sinf(TAU * random.y))
}

pub fn in_cylinder(radius: f32, [low, high]: [f32; 2], random: Vec3) -> Vec3 {
    let reach = radius * random.x.sqrt();
    vec3(reach * cosf(TAU * random.y), low + (high - low) * random.z, reach * sinf(TAU * random.y))
}

/// Two folded lobes, with the first population outside and the second within.
pub fn on_lobes(population: usize, random: &dyn Fn(u32) -> Vec3) -> Vec3 {
    let mut sites = (1..).map(|attempt| Site::new(random(attempt)));
    let (site, [inner, outer]) = (sites.find(|site| site.ridge > GROOVE_WIDTH).unwrap_or_default(), LAYERS[population]);
    let flatness =
        Vec3::select(site.direction.cmplt(Vec3::ZERO), vec3(MEDIAL_FLATNESS, BASAL_FLATNESS, 1.0), Vec3::ONE);
    let point =
        site.direction * LOBE * flatness * (inner + (outer - inner) * site.depth) * (1.0 + FOLD_DEPTH * site.ridge);
    point.with_x((point.x + FISSURE_HALF_WIDTH).copysign(random(0).x - 0.5))
}

/// A place on one lobe.
#[derive(Default)]
struct Site {
    direction: Vec3,
    /// From 0 in a groove to 1 on top of a fold.
    ridge: f32,
    /// Within its layer, from 0 to 1.
    depth: f32,
}

impl Site {
    fn new(random: Vec3) -> Self {
        let across = if random.x < MEDIAL_SHARE {
            -random.x / MEDIAL_SHARE
        } else {
            (random.x - MEDIAL_SHARE) / (1.0 - MEDIAL_SHARE)
        };
        let (reach, angle) = ((1.0 - across * across).max(0.0).sqrt(), TAU * random.y);
        let direction = vec3(across, reach * cosf(angle), reach * sinf(angle));
        let wave = FOLD_FREQUENCY * direction;
        Self { direction, ridge: sinf(wave.z + 1.4 * sinf(wave.x) + 0.9 * cosf(0.8 * wave.y)).abs(), depth: random.z }
    }
}
