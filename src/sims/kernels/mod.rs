//! Plain numerical operations, which show at what size the GPU overtakes the CPU: element-wise arithmetic, matrix
//! products and small eigenproblems. Each step computes the same result from the same inputs again.
//!
//! `vector`, `matmul` and `eigh` each turn a scene into a `Problem`. The other files step, draw and check any problem.

pub(super) mod cases;
mod cpu;
mod eigh;
mod gpu;
mod interaction;
mod matmul;
mod picture;
mod problem;
mod results;
mod setup;
mod simd_math;
mod simulation;
mod state;
mod validate;
mod vector;

pub use self::eigh::EIGH;
pub use self::matmul::MATMUL;
pub use self::vector::VECTOR;
