//! Turns Skyrme's parameters t and x into the coefficients b of the functional.

use bytemuck::{Pod, Zeroable};

use super::mixing::HISTORY_SLOTS;
use super::params::{FORCE, Force, MIXING, Mixing, SKYRME};
use crate::gpu::Precision;
use crate::model::Params;

impl Force {
    /// The published values of the force's parameters, in the order of [`SKYRME`].
    pub fn parameters(self) -> [f64; SKYRME.len()] {
        match self {
            // Chabanat et al., Nucl. Phys. A 635, 231 (1998).
            Self::Sly4 => [-2488.913, 486.818, -546.395, 13777.0, 0.834, -0.344, -1.0, 1.354, 1.0 / 6.0, 123.0],
            // Bartel et al., Nucl. Phys. A 386, 79 (1982).
            Self::SkmStar => [-2645.0, 410.0, -135.0, 15595.0, 0.09, 0.0, 0.0, 0.0, 1.0 / 6.0, 130.0],
        }
    }
}

/// The coefficients of the functional, and the settings of the iteration. All are reals, so that the struct can be
/// sent to the GPU in either precision.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Model {
    /// b0 to b3, which multiply the total densities.
    pub b: [f64; 4],
    /// b0' to b3', which multiply the densities of one species.
    pub b_prime: [f64; 4],
    /// The power of the density in the t3 term.
    pub alpha: f64,
    /// Half of the spin-orbit strength W0.
    pub half_w0: f64,
    /// A nucleus has converged when no density changes by this much, per fm³.
    pub tolerance: f64,
    /// How many earlier iterations the mixing uses.
    pub history_length: f64,
}

impl Model {
    pub fn new(params: &Params, precision: Precision) -> Self {
        let published = params.get(FORCE).parameters();
        let [t0, t1, t2, t3, x0, x1, x2, x3, alpha, w0] =
            std::array::from_fn(|index| params.get(SKYRME[index]).unwrap_or(published[index]));

        let strengths = [(t0, x0), (t1, x1), (t2, x2), (t3, x3)];
        let [total0, total1, total2, total3] = strengths.map(|(t, x)| t * (1.0 + x / 2.0));
        let [own0, own1, own2, own3] = strengths.map(|(t, x)| t * (0.5 + x));
        Self {
            b: [total0, (total1 + total2) / 4.0, (3.0 * total1 - total2) / 8.0, total3 / 4.0],
            b_prime: [own0, (own1 - own2) / 4.0, (3.0 * own1 + own2) / 8.0, own3 / 4.0],
            alpha,
            half_w0: w0 / 2.0,
            tolerance: match precision {
                Precision::Single => 1e-6,
                Precision::Double => 1e-7,
            },
            history_length: match params.get(MIXING) {
                Mixing::Broyden => HISTORY_SLOTS as f64,
                Mixing::Linear => 0.0,
            },
        }
    }

    /// The model of the solver for deformed nuclei. Their soft shapes settle last, so it takes a tighter tolerance for
    /// the backends to agree within 1e-6 MeV.
    pub fn for_deformed(params: &Params, precision: Precision) -> Self {
        let model = Self::new(params, precision);
        if precision == Precision::Double { Self { tolerance: 1e-8, ..model } } else { model }
    }
}

/// The chosen force's own value of the parameter `key`, if that is one of [`SKYRME`].
pub fn published_value(key: &str, params: &Params) -> Option<f64> {
    let index = SKYRME.iter().position(|param| param.key() == key)?;
    Some(params.get(FORCE).parameters()[index])
}
