//! One backward Euler step of diffusion, for one species or several.
//!
//! A step solves `(M + t L) d = -t L u` for the increment `d`. `M` is the lumped mass, `L` the stiffness matrix, and
//! `t` the diffusion time: the diffusivity times the time step. Solving for the increment, with `L u` formed from
//! differences, is far more accurate in `f32` than solving for `u`.
//!
//! The solver is a fixed count of Chebyshev iterations, which need no dot products and so suit the GPU. A held value
//! has no increment. That only narrows the system's spectrum, so the same count still suffices.
//!
//! A step of level `k` is `2^k` times as long as the first. The count grows with the square root of that, so from some
//! level on the CPU factorises the matrix instead.

mod cpu;
mod gpu;
mod system;

pub use cpu::CpuDiffusion;
pub use gpu::GpuDiffusion;
pub use system::{Diffusion, DiffusionOptions};
