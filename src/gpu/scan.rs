//! An exclusive prefix sum in two passes, in which no workgroup waits for another.
//!
//! The first pass finds the total of each block of counts. The second scans within each block, starting from the sum of
//! the totals before it.

use anyhow::Result;

use super::Bind::{Input, Output, Uniform};
use super::{Gpu, Kernel, Work};

/// Values that one workgroup scans; `BLOCK_SIZE` in `numerics/scan.wgsl`.
const BLOCK_SIZE: usize = 2048;

/// Turns a buffer of `u32` counts into a buffer of starts, where each start is the sum of the counts before it.
pub struct Scan {
    totals: Kernel,
    offsets: Kernel,
    blocks: usize,
}

impl Scan {
    /// The length to give both buffers so that they hold `count` values in whole blocks.
    pub fn padded(count: usize) -> usize {
        count.next_multiple_of(BLOCK_SIZE)
    }

    /// `counts` and `starts` both have a [`Self::padded`] length.
    pub fn new(gpu: &Gpu, counts: &wgpu::Buffer, starts: &wgpu::Buffer) -> Result<Self> {
        let block_count = gpu.upload("block count", &[Self::block_count(length_of(counts)) as u32])?;
        Self::gated(gpu, counts, starts, &block_count)
    }

    /// The number of blocks in so many counts.
    pub fn block_count(length: usize) -> usize {
        length / BLOCK_SIZE
    }

    /// A scan that a shader can switch off. It writes [`Self::block_count`] to the buffer `block_count`, or zero to
    /// leave the starts as they are.
    pub fn gated(gpu: &Gpu, counts: &wgpu::Buffer, starts: &wgpu::Buffer, block_count: &wgpu::Buffer) -> Result<Self> {
        let blocks = Self::block_count(length_of(counts));
        let block_totals = gpu.zeroed::<u32>("block totals", blocks);
        Ok(Self {
            totals: gpu
                .kernel("numerics/scan_totals.wgsl", &[Uniform(block_count), Input(counts), Output(&block_totals)])?,
            offsets: gpu.kernel(
                "numerics/scan_offsets.wgsl",
                &[Uniform(block_count), Input(counts), Input(&block_totals), Output(starts)],
            )?,
            blocks,
        })
    }

    /// Records both passes.
    pub fn encode(&self, work: &mut Work) {
        work.groups(&self.totals, self.blocks);
        work.groups(&self.offsets, self.blocks);
    }
}

fn length_of(counts: &wgpu::Buffer) -> usize {
    counts.size() as usize / size_of::<u32>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Read, testing};

    #[test]
    fn the_shaders_use_the_same_block_size() {
        assert_eq!(testing::constant("numerics/scan_totals.wgsl", "BLOCK_SIZE"), BLOCK_SIZE as f64);
    }

    #[test]
    fn the_scan_matches_a_running_sum_within_one_block_and_across_more_blocks_than_threads() {
        for gpu in testing::gpus() {
            for length in [Scan::padded(1), Scan::padded(700_001)] {
                let counts: Vec<u32> =
                    (0..length as u32).map(|index| index.wrapping_mul(2_654_435_761) >> 28).collect();
                let starts = gpu.zeroed::<u32>("starts", length);
                let scan = Scan::new(gpu, &gpu.upload("counts", &counts).unwrap(), &starts).unwrap();
                let mut work = gpu.work("scan");
                scan.encode(&mut work);
                let found = work.submit_and_read([Read::of::<u32>(&starts, length)], |[words]| words).wait().unwrap();

                let mut sum = 0;
                for (count, start) in counts.iter().zip(found) {
                    assert_eq!(start, sum);
                    sum += count;
                }
            }
        }
    }
}
