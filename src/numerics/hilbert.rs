//! Distance along Hilbert's curve in 3D, by Skilling's transform (2004).
//!
//! The curve never jumps, so any run of points in its order is compact. `numerics/hilbert.wgsl` is the GPU version.

use glam::UVec3;

/// The bits in each coordinate of a cell. A key has three times as many.
pub const BITS: u32 = 16;

/// The distance of `cell` along the curve.
#[inline(always)]
pub fn key(cell: UVec3) -> u64 {
    let mut axes = cell.to_array();
    for bit in (1..BITS).rev() {
        let lower_bits = (1 << bit) - 1;
        for axis in 0..3 {
            // A set bit reflects the first axis below it; a clear one exchanges the two axes there.
            let is_set = (axes[axis] >> bit & 1).wrapping_neg();
            let exchanged = (axes[0] ^ axes[axis]) & lower_bits & !is_set;
            axes[0] ^= exchanged | lower_bits & is_set;
            axes[axis] ^= exchanged;
        }
    }

    // The interleaved bits are the distance in Gray code, which a prefix XOR decodes.
    let gray = spread_bits(axes[0]) << 2 | spread_bits(axes[1]) << 1 | spread_bits(axes[2]);
    [1, 2, 4, 8, 16, 32].into_iter().fold(gray, |decoded, shift| decoded ^ decoded >> shift)
}

/// Moves bit n to bit 3n.
#[inline(always)]
fn spread_bits(word: u32) -> u64 {
    const STEPS: [(u32, u64); 4] =
        [(16, 0x0000_ff00_00ff), (8, 0x00f0_0f00_f00f), (4, 0x0c30_c30c_30c3), (2, 0x2492_4924_9249)];
    STEPS.into_iter().fold(word.into(), |bits: u64, (shift, mask)| (bits | bits << shift) & mask)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn consecutive_keys_belong_to_cells_that_share_a_face() {
        for (corner, side) in [(UVec3::ZERO, 1), (UVec3::new(40_000, 8, 65_528), 1), (UVec3::ZERO, 1 << 13)] {
            let cell = |index: u32| corner + side * UVec3::new(index % 8, index / 8 % 8, index / 64);
            let mut cells: Vec<_> = (0..512).map(cell).collect();
            cells.sort_by_key(|&cell| key(cell));
            for &[before, after] in cells.array_windows() {
                let volume = u64::from(side).pow(3);
                assert_eq!((before.manhattan_distance(after), key(after) / volume - key(before) / volume), (side, 1));
            }
        }
    }
}
