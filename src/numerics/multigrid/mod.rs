//! Solves `(S + L) x = b` by conjugate gradients with a multigrid preconditioner, in `f32` on the CPU or the GPU.
//!
//! `L` is a graph's Laplacian, and `S` a diagonal *shift*, such as heat capacity over a time step. The hierarchy of
//! coarser graphs comes from `L` alone, by smoothed aggregation (Vaněk, Mandel and Brezina 1996), so one hierarchy
//! serves every shift.
//!
//! A row whose shift is large beside its weights hardly follows its neighbours. Each row therefore has an *openness*,
//! `L_ii / (L_ii + S_i)`, which scales what it takes from the coarser level and what it hands down. A held row is one
//! with the shift [`HELD_SHIFT`].

mod cpu;
mod gpu;
mod hierarchy;
#[cfg(test)]
mod tests;

pub use cpu::CpuSolver;
pub use gpu::{GpuSolver, Progress as GpuProgress};
pub use hierarchy::Hierarchy;

/// A shift so large, beside weights of about 1, that its row's solution is 0.
pub const HELD_SHIFT: f32 = 1e12;
/// No solve that converges takes this many iterations.
pub const MAX_ITERATIONS: usize = 400;
