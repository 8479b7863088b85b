//! From the parameters to the numbers that an iteration uses.

use bytemuck::{Pod, Zeroable};

use super::mixing::SLOTS;
use super::params::{FORCE, MIXING, SKYRME};
use crate::gpu::Precision;
use crate::model::Params;

/// In the order of [`SKYRME`]: Chabanat et al., Nucl. Phys. A 635, 231 (1998).
const SLY4: [f64; 10] = [-2488.913, 486.818, -546.395, 13777.0, 0.834, -0.344, -1.0, 1.354, 1.0 / 6.0, 123.0];
/// Bartel et al., Nucl. Phys. A 386, 79 (1982).
const SKM_STAR: [f64; 10] = [-2645.0, 410.0, -135.0, 15595.0, 0.09, 0.0, 0.0, 0.0, 1.0 / 6.0, 130.0];

/// The Skyrme parameters of the chosen force, before any slider.
pub fn published(params: &Params) -> [f64; 10] {
    if params.is(&FORCE, "sly4") { SLY4 } else { SKM_STAR }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Model {
    /// b0 to b3, which multiply the total densities.
    pub whole: [f64; 4],
    /// Their primed partners, which multiply one species' own.
    pub own: [f64; 4],
    pub alpha: f64,
    pub half_w0: f64,
    /// A nucleus has converged when no density changes by this much.
    pub tolerance: f64,
    /// How many earlier iterations the mixing uses.
    pub memory: f64,
}

impl Model {
    pub fn new(params: &Params, precision: Precision) -> Self {
        let usual = published(params);
        let [t0, t1, t2, t3, x0, x1, x2, x3, alpha, w0] =
            std::array::from_fn(|index| params.chosen(&SKYRME[index]).unwrap_or(usual[index]));
        let strengths = [(t0, x0), (t1, x1), (t2, x2), (t3, x3)];
        let [whole0, whole1, whole2, whole3] = strengths.map(|(t, x)| t * (1.0 + x / 2.0));
        let [own0, own1, own2, own3] = strengths.map(|(t, x)| t * (0.5 + x));
        Self {
            whole: [whole0, (whole1 + whole2) / 4.0, (3.0 * whole1 - whole2) / 8.0, whole3 / 4.0],
            own: [own0, (own1 - own2) / 4.0, (3.0 * own1 + own2) / 8.0, own3 / 4.0],
            alpha,
            half_w0: w0 / 2.0,
            tolerance: match precision {
                Precision::Single => 1e-6,
                Precision::Double => 1e-7,
            },
            memory: if params.is(&MIXING, "broyden") { SLOTS as f64 } else { 0.0 },
        }
    }
}
