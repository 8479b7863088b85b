//! The linear system of a conduction step, in `f32` and scaled so that a typical conductance is 1.

use bytemuck::{Pod, Zeroable};

use crate::geometry::Laplacian;
use crate::numerics::multigrid::Hierarchy;
use crate::numerics::sliced::{SLICE_ROWS, Slice};
use crate::sims::fields::heat::body::{Body, Exchange};

/// The error that one solve may leave in its increment. The next step starts from it, so it does not add up.
pub const TOLERANCE: f64 = 1e-4;
/// The steady state is solved for so many times. The start may be far off, beside the differences that drive the flows.
const STEADY_PASSES: usize = 3;

/// The terms of one slice of nodes, as `heat/assemble.wgsl` reads them.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct NodeTerms {
    /// The heat capacity over the first step's length. It is 0 for a steady state.
    pub inertia: Slice,
    pub sink: Slice,
    pub target_temperature: Slice,
    /// The source, with what rounding the target to `f32` has left out.
    pub source: Slice,
}

pub struct System {
    pub hierarchy: Hierarchy,
    pub terms: Vec<NodeTerms>,
    /// The field's row of the first node.
    pub first_row: usize,
    pub is_steady: bool,
    /// The level of the longest step.
    pub max_level: u32,
}

impl System {
    /// `first_step` is the diffusivity times the first step's length, in mesh units. A steady state has none.
    pub fn new(body: &Body, first_row: usize, first_step: Option<f64>, max_level: u32) -> Self {
        let network = &body.network;
        let nodes = 0..network.rows();
        let mut diagonals: Vec<f64> =
            nodes.clone().map(|node| network.diagonal(node) + body.exchanges[node].sink).collect();
        let typical = diagonals.select_nth_unstable_by(nodes.len() / 2, f64::total_cmp).1.max(f64::MIN_POSITIVE);

        let mut terms = vec![NodeTerms::default(); nodes.len().div_ceil(SLICE_ROWS)];
        for (node, &Exchange { sink, target, source }) in body.exchanges.iter().enumerate() {
            let slice = &mut terms[node / SLICE_ROWS];
            let lane = node % SLICE_ROWS;
            slice.inertia[lane] = first_step.map_or(0.0, |step| network.mass[node] / step / typical) as f32;
            slice.sink[lane] = (sink / typical) as f32;
            slice.target_temperature[lane] = target as f32;
            slice.source[lane] = ((source + sink * (target - f64::from(target as f32))) / typical) as f32;
        }

        let scaled: Laplacian = network.with_weights_scaled(1.0 / typical);
        Self { hierarchy: Hierarchy::new(&scaled), terms, first_row, is_steady: first_step.is_none(), max_level }
    }

    /// The number of solves in a step.
    pub fn passes(&self) -> usize {
        if self.is_steady { STEADY_PASSES } else { 1 }
    }

    /// The number of nodes, with padding.
    pub fn rows(&self) -> usize {
        self.terms.len() * SLICE_ROWS
    }
}

/// The first step's length over that of a step of `level`.
pub fn inertia_scale(level: u32) -> f32 {
    0.5f32.powi(level as i32)
}
