//! Where neurons are drawn. The model has no geometry, so this is only for the eye.

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use libm::{cosf, sinf};

use super::neuron::{Stream, excitatory_share};
use crate::numerics::random::in_unit_cube;

/// The half-axes of one lobe.
const LOBE: Vec3 = vec3(0.62, 0.68, 1.0);
const FISSURE_HALF_WIDTH: f32 = 0.1;
/// The sides that face the fissure and the ground are pressed flat, to this share of their depth.
const MEDIAL_FLATNESS: f32 = 0.12;
const BASAL_FLATNESS: f32 = 0.62;
const FOLD_DEPTH: f32 = 0.07;
const FOLD_FREQUENCY: f32 = 8.0;
/// The layers that each kind of neuron fills, as shares of a lobe's radius.
const EXCITATORY_LAYER: [f32; 2] = [0.93, 1.0];
const INHIBITORY_LAYER: [f32; 2] = [0.45, 0.85];

/// Two folded lobes, with the excitatory neurons outside and the inhibitory ones within.
pub fn positions(neurons: usize, seed: u32) -> Vec<Vec3> {
    let position = |neuron: usize| {
        let random = in_unit_cube(Stream::Cloud.key(seed), neuron as u32);
        // Three draws in four go to the outer side, which has more room than the flat inner one.
        let across = if random.x < 0.25 { -4.0 * random.x } else { (random.x - 0.25) / 0.75 };
        let (reach, angle) = ((1.0 - across * across).sqrt(), TAU * random.y);
        let direction = vec3(across, reach * cosf(angle), reach * sinf(angle));

        let [inner, outer] = if neuron < excitatory_share(neurons) { EXCITATORY_LAYER } else { INHIBITORY_LAYER };
        let wave = FOLD_FREQUENCY * direction;
        let fold = sinf(wave.z + 1.5 * sinf(wave.y)) * cosf(wave.x + sinf(wave.z));
        let flatness = Vec3::select(direction.cmplt(Vec3::ZERO), vec3(MEDIAL_FLATNESS, BASAL_FLATNESS, 1.0), Vec3::ONE);
        let point = direction * LOBE * flatness * (inner + (outer - inner) * random.z) * (1.0 + FOLD_DEPTH * fold);
        let side = if neuron.is_multiple_of(2) { 1.0 } else { -1.0 };
        point.with_x(side * (point.x + FISSURE_HALF_WIDTH))
    };
    (0..neurons).map(position).collect()
}
