//! A stable radix sort in separate histogram, scan and scatter passes, in which no workgroup waits for another.

use anyhow::Result;
use glam::UVec3;

use super::Bind::{Input, Output};
use super::{Gpu, Kernel, Scan, Table, Work};

/// The entries that one workgroup takes, and the values of a digit; `SORT_THREADS` in `numerics/sort.wgsl`.
const BLOCK_SIZE: usize = 256;
/// An even number of bytes, so that the entries end in the buffer that they started in.
const DIGITS: usize = 6;

/// Sorts entries of three words: the low and the high word of a 48-bit key, and a value.
pub struct Sort {
    /// The histogram and the scatter, out of the entries' buffer and back into it.
    passes: [[Kernel; 2]; 2],
    scan: Scan,
    blocks: usize,
}

impl Sort {
    pub fn new(gpu: &Gpu, entries: &wgpu::Buffer, count: usize) -> Result<Self> {
        let blocks = count.div_ceil(BLOCK_SIZE);
        let rows: Vec<_> = (0..DIGITS).map(|digit| [digit as u32, count as u32, blocks as u32]).collect();
        let (rounds, spare) = (Table::new(gpu, "digits", &rows)?, gpu.zeroed::<UVec3>("half sorted", count));
        let [counts, starts] =
            ["digit counts", "digit starts"].map(|label| gpu.zeroed::<u32>(label, Scan::padded(blocks * BLOCK_SIZE)));
        let passes = |from, to| -> Result<[Kernel; 2]> {
            Ok([
                gpu.kernel("numerics/sort_histogram.wgsl", &[rounds.bind(), Input(from), Output(&counts)])?,
                gpu.kernel("numerics/sort_scatter.wgsl", &[rounds.bind(), Input(from), Input(&starts), Output(to)])?,
            ])
        };
        let passes = [passes(entries, &spare)?, passes(&spare, entries)?];
        Ok(Self { passes, scan: Scan::new(gpu, &counts, &starts)?, blocks })
    }

    pub fn encode(&self, work: &mut Work) {
        for (digit, [histogram, scatter]) in (0..DIGITS).zip(self.passes.iter().cycle()) {
            work.groups_with_row(histogram, self.blocks, digit);
            self.scan.encode(work);
            work.groups_with_row(scatter, self.blocks, digit);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{self, split, testing};

    #[test]
    fn matches_the_stable_sort_of_the_standard_library() {
        assert_eq!(testing::constant("numerics/sort_scatter.wgsl", "SORT_THREADS"), BLOCK_SIZE as f64);
        for gpu in testing::gpus() {
            for count in [1, 256, 5003] {
                let key = |index: u32| split(u64::from(index % 700).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16);
                let mut entries: Vec<_> = (0..count as u32).map(|index| key(index).extend(index)).collect();
                let (buffer, mut work) = (gpu.upload("entries", &entries).unwrap(), gpu.work("sort"));
                Sort::new(gpu, &buffer, count).unwrap().encode(&mut work);
                let found = work.submit_and_read([gpu::Read::of::<UVec3>(&buffer, count)], |[words]| words);
                entries.sort_by_key(|entry| (entry.y, entry.x));
                assert!(found.wait().unwrap() == bytemuck::cast_slice::<_, u32>(&entries));
            }
        }
    }
}
