//! Converting to and from the 32-bit words that shaders work in.
//!
//! Core WGSL has no 64-bit integer, so such a count is a pair of words. `common/wide.wgsl` does arithmetic on those.

use bytemuck::Pod;
use glam::UVec2;

/// Splits a count into its low word (`x`) and its high word (`y`).
pub fn split(count: u64) -> UVec2 {
    UVec2::new(count as u32, (count >> 32) as u32)
}

/// Joins a low word (`x`) and a high word (`y`) into one count.
pub fn join(words: UVec2) -> u64 {
    u64::from(words.y) << 32 | u64::from(words.x)
}

/// Reads one `T` from the start of `words`, whatever their alignment.
pub fn first<T: Pod>(words: &[u32]) -> T {
    bytemuck::pod_read_unaligned(&bytemuck::cast_slice(words)[..size_of::<T>()])
}
