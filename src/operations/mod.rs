//! Single operations on a caller's arrays: neighbours, SPH sums, gravity and batches of eigenproblems.
//!
//! Unlike a simulation's passes, they take particles of any masses at any scale, and keep nothing between calls. The CPU
//! computes in `f64`, on the rayon pool that it is called in. A GPU is given a chunk of the work by each of that pool's
//! threads, so that converting, sending and fetching overlap. The arrays have been checked by `api/ops`.

mod device_tree;
pub mod eigh;
pub mod gravity;
pub mod knn;
pub mod sph;
mod tree;

use crate::gpu::{AdapterClass, GROUP_SIZE, Gpu};

/// A chunk's result has at most this many bytes, which is what a recycled staging buffer holds.
const MAX_CHUNK_BYTES: usize = 4 << 20;

/// How many items a chunk for `gpu` has, if each gives so many `bytes` and takes so many `nanos` on the reference GPU.
/// A chunk is short enough that cancelling never waits for long.
fn chunk_items(gpu: &Gpu, bytes: usize, nanos: f64) -> usize {
    let max_nanos = match gpu.class() {
        AdapterClass::Discrete => 1e7,
        AdapterClass::Integrated => 5e5,
        AdapterClass::Software => 2e4,
    };
    (MAX_CHUNK_BYTES / bytes).min((max_nanos / nanos) as usize).max(1)
}

/// [`chunk_items`] for a kernel with a thread for each item, in whole workgroups.
fn chunk_threads(gpu: &Gpu, bytes: usize, nanos: f64) -> usize {
    (chunk_items(gpu, bytes, nanos) / GROUP_SIZE).max(1) * GROUP_SIZE
}

/// The power of two that is nearest to `size` from below, or 1 for a size of zero. Dividing by it is exact.
fn unit_near(size: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    if size >= f64::MIN_POSITIVE { f64::from_bits(size.to_bits() & EXPONENT_BITS) } else { 1.0 }
}

/// The largest magnitude among `values`.
fn max_magnitude(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| if value.abs() > largest { value.abs() } else { largest })
}
