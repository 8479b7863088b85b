//! A stable radix sort in separate histogram, scan and scatter passes, in which no workgroup waits for another.

use anyhow::Result;
use glam::UVec3;

use super::Bind::{Input, Output};
use super::{Gpu, Kernel, Scan, Table, Work};

/// The entries that one workgroup takes, which is also the number of values of a digit; `SORT_THREADS` in
/// `numerics/sort.wgsl`.
const BLOCK_SIZE: usize = 256;
/// The bytes in a key. The number is even, so that the entries end in the buffer that they started in.
const DIGITS: usize = 6;

/// The kernels that sort by one digit, from one buffer into another.
struct DigitKernels {
    histogram: Kernel,
    scatter: Kernel,
}

/// Sorts entries of three words: the low and the high word of a 48-bit key, and a value.
pub struct Sort {
    /// Even digits sort from the entries' buffer into a scratch buffer, and odd digits sort back.
    kernels: [DigitKernels; 2],
    scan: Scan,
    blocks: usize,
}

impl Sort {
    /// Prepares to sort the first `count` entries of `entries` in place.
    pub fn new(gpu: &Gpu, entries: &wgpu::Buffer, count: usize) -> Result<Self> {
        let blocks = count.div_ceil(BLOCK_SIZE);
        // Each row is a `Round` of `numerics/sort.wgsl`.
        let rows: Vec<_> = (0..DIGITS).map(|digit| [digit as u32, count as u32, blocks as u32]).collect();
        let rounds = Table::new(gpu, "digits", &rows)?;
        let scratch = gpu.zeroed::<UVec3>("half sorted", count);
        let histogram_length = Scan::padded(blocks * BLOCK_SIZE);
        let counts = gpu.zeroed::<u32>("digit counts", histogram_length);
        let starts = gpu.zeroed::<u32>("digit starts", histogram_length);

        let digit_kernels = |from, to| -> Result<DigitKernels> {
            Ok(DigitKernels {
                histogram: gpu
                    .kernel("numerics/sort_histogram.wgsl", &[rounds.bind(), Input(from), Output(&counts)])?,
                scatter: gpu
                    .kernel("numerics/sort_scatter.wgsl", &[rounds.bind(), Input(from), Input(&starts), Output(to)])?,
            })
        };
        let kernels = [digit_kernels(entries, &scratch)?, digit_kernels(&scratch, entries)?];
        Ok(Self { kernels, scan: Scan::new(gpu, &counts, &starts)?, blocks })
    }

    /// Records the whole sort, from the least significant digit up.
    pub fn encode(&self, work: &mut Work) {
        for digit in 0..DIGITS {
            let DigitKernels { histogram, scatter } = &self.kernels[digit % 2];
            work.groups_with_row(histogram, self.blocks, digit);
            self.scan.encode(work);
            work.groups_with_row(scatter, self.blocks, digit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Read, split, testing};

    #[test]
    fn the_shaders_use_the_same_block_size() {
        assert_eq!(testing::constant("numerics/sort_scatter.wgsl", "SORT_THREADS"), BLOCK_SIZE as f64);
    }

    #[test]
    fn the_sort_matches_the_stable_sort_of_the_standard_library() {
        for gpu in testing::gpus() {
            for count in [1, 256, 5003] {
                let key = |index: u32| split(u64::from(index % 700).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16);
                let mut entries: Vec<_> = (0..count as u32).map(|index| key(index).extend(index)).collect();
                let buffer = gpu.upload("entries", &entries).unwrap();
                let mut work = gpu.work("sort");
                Sort::new(gpu, &buffer, count).unwrap().encode(&mut work);
                let found = work.submit_and_read([Read::of::<UVec3>(&buffer, count)], |[words]| words);

                entries.sort_by_key(|entry| (entry.y, entry.x));
                assert!(found.wait().unwrap() == bytemuck::cast_slice::<_, u32>(&entries));
            }
        }
    }
}
