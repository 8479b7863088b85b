//! Where neurons are drawn. The model has no geometry, so this is only for the eye.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use libm::{cosf, sinf};

use super::neuron::{Stream, excitatory_share};
use crate::numerics::random::in_unit_cube;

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
const EXCITATORY_LAYER: [f32; 2] = [0.97, 1.0];
const INHIBITORY_LAYER: [f32; 2] = [0.86, 0.95];

/// Two folded lobes, with the excitatory neurons outside and the inhibitory ones within.
pub fn positions(neurons: usize, seed: u32) -> Vec<Vec3> {
    let sites = (0..).map(|draw| Site::new(in_unit_cube(Stream::Cloud.key(seed), draw)));
    let on_ridges = sites.filter(|site| site.ridge > GROOVE_WIDTH);
    let position = |(neuron, site): (usize, Site)| {
        let [inner, outer] = if neuron < excitatory_share(neurons) { EXCITATORY_LAYER } else { INHIBITORY_LAYER };
        let flatness =
            Vec3::select(site.direction.cmplt(Vec3::ZERO), vec3(MEDIAL_FLATNESS, BASAL_FLATNESS, 1.0), Vec3::ONE);
        let point =
            site.direction * LOBE * flatness * (inner + (outer - inner) * site.depth) * (1.0 + FOLD_DEPTH * site.ridge);
        let side = if neuron.is_multiple_of(2) { 1.0 } else { -1.0 };
        point.with_x(side * (point.x + FISSURE_HALF_WIDTH))
    };
    (0..neurons).zip(on_ridges).map(position).collect()
}

/// A place on one lobe.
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
