//! Values as the 32-bit words that shaders work in. `common/wide.wgsl` does arithmetic on split counts.

use bytemuck::Pod;
use glam::UVec2;

/// The low word and the high word.
pub fn split(count: u64) -> UVec2 {
    UVec2::new(count as u32, (count >> 32) as u32)
}

pub fn join(words: UVec2) -> u64 {
    u64::from(words.y) << 32 | u64::from(words.x)
}

/// The first value of words that were read back.
pub fn first<T: Pod>(words: &[u32]) -> T {
    bytemuck::pod_read_unaligned(&bytemuck::cast_slice(words)[..size_of::<T>()])
}
