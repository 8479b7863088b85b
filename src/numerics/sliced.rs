//! A sparse matrix in the sliced ELLPACK format.
//!
//! The rows are grouped into slices, and within a slice they are padded to one length and interleaved. So SIMD lanes
//! and GPU threads, which take a row each, read neighbouring words. `numerics/sliced.wgsl` reads the same layout.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::Threads;
use super::simd::with_widest_simd;
use crate::gpu::Gpu;

/// Smaller magnitudes become zero in [`flush_to_zero`]; `FLUSH_THRESHOLD` in `numerics/flush.wgsl`.
const FLUSH_THRESHOLD: f32 = 1e-25;

/// Rows in a slice; `SLICE_ROWS` in `numerics/sliced.wgsl`.
pub const SLICE_ROWS: usize = 8;
/// A thread takes this many slices at a time.
const SLICES_PER_CHUNK: usize = 256;

/// One value for each row of a slice.
pub type Slice = [f32; SLICE_ROWS];

/// Packs one value for each row into slices, and pads the last slice with zeros.
pub fn sliced(values: impl ExactSizeIterator<Item = f32>) -> Vec<Slice> {
    let mut slices = vec![Slice::default(); values.len().div_ceil(SLICE_ROWS)];
    for (slot, value) in slices.as_flattened_mut().iter_mut().zip(values) {
        *slot = value;
    }
    slices
}

/// Replaces each slice of `values` by `update` of its index and itself, compiled for this CPU's SIMD.
pub fn sweep(threads: Threads, values: &mut [Slice], update: impl Fn(usize, Slice) -> Slice + Sync) {
    threads.each(values.chunks_mut(SLICES_PER_CHUNK).enumerate(), |(chunk, values)| {
        with_widest_simd(
            #[inline(always)]
            || {
                for (value, slice) in values.iter_mut().zip(chunk * SLICES_PER_CHUNK..) {
                    *value = update(slice, *value);
                }
            },
        );
    });
}

/// A slice with `value` of each lane.
#[inline(always)]
pub fn by_lane(value: impl Fn(usize) -> f32) -> Slice {
    let mut slice = Slice::default();
    for (lane, slot) in slice.iter_mut().enumerate() {
        *slot = value(lane);
    }
    slice
}

/// The dot product, which has the same bits on any number of threads.
pub fn dot(threads: Threads, a: &[Slice], b: &[Slice]) -> f64 {
    let chunk_sums = threads.map(a.chunks(SLICES_PER_CHUNK).zip(b.chunks(SLICES_PER_CHUNK)), |(a, b)| {
        let sums = a.iter().zip(b).fold([0.0; SLICE_ROWS], |sums: [f64; SLICE_ROWS], (a, b)| {
            std::array::from_fn(|lane| sums[lane] + f64::from(a[lane]) * f64::from(b[lane]))
        });
        sums.iter().sum::<f64>()
    });
    chunk_sums.iter().sum()
}

/// Flushes a tiny value to zero before it can become denormal, which many CPUs handle very slowly.
#[inline(always)]
pub fn flush_to_zero(value: f32) -> f32 {
    if value.abs() < FLUSH_THRESHOLD { 0.0 } else { value }
}

/// The n-th entry of each row of a slice. A shorter row repeats a column, with no weight.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Entries {
    columns: [u32; SLICE_ROWS],
    weights: Slice,
}

/// The off-diagonal weights `w_ij` of a sparse matrix. The rows are padded to whole slices.
pub struct SlicedMatrix {
    /// Where each slice's entries begin, and then where the last one's end.
    pub starts: Vec<u32>,
    pub entries: Vec<Entries>,
}

impl SlicedMatrix {
    /// Builds a matrix of `rows` rows. `row` gives the column and the weight of each entry in one row.
    pub fn new<I: Iterator<Item = (u32, f32)>>(rows: usize, row: impl Fn(usize) -> I) -> Self {
        let mut starts = vec![0];
        let mut entries = Vec::new();
        for first_row in (0..rows).step_by(SLICE_ROWS) {
            let start = entries.len();
            let first_column = |lane: usize| (first_row + lane < rows).then(|| row(first_row + lane).next()).flatten();
            let columns = std::array::from_fn(|lane| first_column(lane).map_or(0, |(column, _)| column));
            let padding = Entries { columns, weights: [0.0; SLICE_ROWS] };
            for lane in 0..SLICE_ROWS.min(rows - first_row) {
                for (slot, (column, weight)) in (start..).zip(row(first_row + lane)) {
                    entries.resize(entries.len().max(slot + 1), padding);
                    entries[slot].columns[lane] = column;
                    entries[slot].weights[lane] = weight;
                }
            }
            starts.push(entries.len() as u32);
        }
        Self { starts, entries }
    }

    /// The starts of the slices and the entries, as the first two bindings of `numerics/sliced.wgsl`.
    pub fn upload(&self, gpu: &Gpu) -> Result<[wgpu::Buffer; 2]> {
        Ok([gpu.upload("slice starts", &self.starts)?, gpu.upload("weights", &self.entries)?])
    }

    /// `sum_j w_ij (x_j - x_i)` for each row of a slice. Differences keep far more of f32's digits than products.
    #[inline(always)]
    pub fn inflow(&self, slice: usize, x: &[Slice]) -> Slice {
        self.weighted_sum(slice, x, x[slice])
    }

    /// `sum_j w_ij x_j` for each row of a slice. The matrix need not be square.
    #[inline(always)]
    pub fn product(&self, slice: usize, x: &[Slice]) -> Slice {
        self.weighted_sum(slice, x, Slice::default())
    }

    /// `sum_j w_ij (x_j - origin_i)` for each row of a slice.
    #[inline(always)]
    pub fn weighted_sum(&self, slice: usize, x: &[Slice], origin: Slice) -> Slice {
        let x = x.as_flattened();
        let mut sums = [0.0; SLICE_ROWS];
        for entries in &self.entries[self.starts[slice] as usize..self.starts[slice + 1] as usize] {
            // Gathering first, with an index that cannot fail, lets the arithmetic below run in SIMD.
            let mut x_j = [0.0; SLICE_ROWS];
            for (gathered, &column) in x_j.iter_mut().zip(&entries.columns) {
                *gathered = x[(column as usize).min(x.len() - 1)];
            }
            for lane in 0..SLICE_ROWS {
                sums[lane] += entries.weights[lane] * (x_j[lane] - origin[lane]);
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::testing::{assert_layout, constant};

    #[test]
    fn the_shader_has_the_same_layout() {
        assert_layout!("numerics/sliced.wgsl", Entries { columns, weights });
        assert_eq!(constant("numerics/sliced.wgsl", "SLICE_ROWS"), SLICE_ROWS as f64);
        assert_eq!(constant("numerics/flush.wgsl", "FLUSH_THRESHOLD"), f64::from(FLUSH_THRESHOLD));
    }
}
