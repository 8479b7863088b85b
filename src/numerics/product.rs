//! Batches of dense products `transpose(left) * right` of `f32` matrices, on the CPU and on the GPU.
//!
//! All matrices are stored by rows. With `left` transposed, both factors are contiguous along the sides of the result,
//! so a shader reads them four entries at a time.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use faer::{Accum, MatMut, MatRef, Par};

use super::Threads;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{GROUP_SIZE, Gpu, Kernel};

/// The side of a block, in entries. The sides of a result are whole numbers of blocks.
pub const BLOCK_SIDE: usize = 4;
/// The side of one workgroup's tile, in blocks; `TILE_BLOCKS` in `numerics/product.wgsl`.
const GPU_TILE_BLOCKS: u32 = 32;
/// The tiled shader pays only from this many tiles on.
const MIN_GPU_TILES: u32 = 32;
/// The reference time of a workgroup, for each term of the sums: that of a tile at 39 TFLOP/s.
const GROUP_NANOS_PER_TERM: f64 = 0.84;
/// The CPU cuts a result into about this many tiles along its longer side, within the limits on a tile's side. The
/// tiles do not depend on the number of threads, and so neither do the result's bits.
const CPU_TILES_PER_SIDE: usize = 4;
const MIN_CPU_TILE_SIDE: usize = 128;
const MAX_CPU_TILE_SIDE: usize = 512;

/// The sizes of a batch of products.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ProductShape {
    /// The rows of each result, which are the columns of each left factor, over [`BLOCK_SIDE`].
    pub row_blocks: u32,
    /// The columns of each result and of each right factor, over [`BLOCK_SIDE`].
    pub column_blocks: u32,
    /// The rows of each factor: the number of terms in each sum.
    pub depth: u32,
    /// The number of products in the batch.
    pub count: u32,
}

/// A part of one result, for one CPU thread to compute.
struct Tile<'a> {
    /// The index of the product in the batch.
    matrix: usize,
    first_row: usize,
    first_column: usize,
    /// The tile's entries, transposed, because faer is fastest on matrices that are stored by columns.
    transposed: MatMut<'a, f32>,
}

impl<'a> Tile<'a> {
    /// Cuts this tile into tiles of at most `side` by `side`, and appends them to `tiles`.
    fn split_into(self, side: usize, tiles: &mut Vec<Self>) {
        let Self { matrix, first_row, first_column, transposed } = self;
        if transposed.nrows() > side {
            let (first, rest) = transposed.split_at_row_mut(side);
            Self { matrix, first_row, first_column, transposed: first }.split_into(side, tiles);
            Self { matrix, first_row, first_column: first_column + side, transposed: rest }.split_into(side, tiles);
        } else if transposed.ncols() > side {
            let (first, rest) = transposed.split_at_col_mut(side);
            tiles.push(Self { matrix, first_row, first_column, transposed: first });
            Self { matrix, first_row: first_row + side, first_column, transposed: rest }.split_into(side, tiles);
        } else {
            tiles.push(Self { matrix, first_row, first_column, transposed });
        }
    }
}

impl ProductShape {
    /// The rows of each result.
    pub fn rows(self) -> usize {
        BLOCK_SIDE * self.row_blocks as usize
    }

    /// The columns of each result.
    pub fn columns(self) -> usize {
        BLOCK_SIDE * self.column_blocks as usize
    }

    /// Computes the products on the CPU with faer, tile by tile. Once `is_cancelled`, the remaining tiles are skipped.
    pub fn multiply(
        self,
        left: &[f32],
        right: &[f32],
        result: &mut [f32],
        threads: Threads,
        is_cancelled: impl Fn() -> bool + Sync,
    ) {
        let rows = self.rows();
        let columns = self.columns();
        let tile_side =
            (rows.max(columns) / CPU_TILES_PER_SIDE).next_power_of_two().clamp(MIN_CPU_TILE_SIDE, MAX_CPU_TILE_SIDE);
        let mut tiles = Vec::new();
        for (matrix, entries) in result.chunks_exact_mut(rows * columns).enumerate() {
            let transposed = MatMut::from_column_major_slice_mut(entries, columns, rows);
            Tile { matrix, first_row: 0, first_column: 0, transposed }.split_into(tile_side, &mut tiles);
        }

        threads.each(tiles.into_iter(), |Tile { matrix, first_row, first_column, transposed }| {
            if is_cancelled() {
                return;
            }
            // The transposed result is `transpose(right) * left`.
            let right_transposed =
                self.transposed_factor(right, columns, matrix).subrows(first_column, transposed.nrows());
            let left = self.transposed_factor(left, rows, matrix).subrows(first_row, transposed.ncols()).transpose();
            faer::linalg::matmul::matmul(transposed, Accum::Replace, right_transposed, left, 1.0, Par::Seq);
        });
    }

    /// A transposed view of the factor numbered `matrix` in a `batch` of factors with `width` columns.
    fn transposed_factor(self, batch: &[f32], width: usize, matrix: usize) -> MatRef<'_, f32> {
        let depth = self.depth as usize;
        let entries = &batch[matrix * depth * width..][..depth * width];
        MatRef::from_column_major_slice(entries, width, depth)
    }

    /// The number of tiles in the batch if the GPU uses the tiled shader. `None` if the batch is too small for that.
    pub fn gpu_tiles(self) -> Option<u32> {
        let tiles =
            self.row_blocks.div_ceil(GPU_TILE_BLOCKS) * self.column_blocks.div_ceil(GPU_TILE_BLOCKS) * self.count;
        let fills_a_tile = self.row_blocks.min(self.column_blocks) >= GPU_TILE_BLOCKS;
        (fills_a_tile && tiles >= MIN_GPU_TILES).then_some(tiles)
    }

    /// The kernel that computes the products. Dispatch it with [`Self::workgroups`].
    pub fn kernel(self, gpu: &Gpu, left: &wgpu::Buffer, right: &wgpu::Buffer, result: &wgpu::Buffer) -> Result<Kernel> {
        let path = if self.gpu_tiles().is_some() { "numerics/product.wgsl" } else { "numerics/product_small.wgsl" };
        let shape = gpu.upload("shape", &[self])?;
        // Unchecked: the loops are bounded by the depth. The tiled shader tests every access against the shape, and
        // the small one stays within buffers that are sized by the shape.
        let kernel = gpu.unchecked_kernel(path, &[Uniform(&shape), Input(left), Input(right), Output(result)])?;
        Ok(kernel.with_group_nanos(GROUP_NANOS_PER_TERM * f64::from(self.depth)))
    }

    /// The number of workgroups that [`Self::kernel`] needs.
    pub fn workgroups(self) -> usize {
        match self.gpu_tiles() {
            Some(tiles) => tiles as usize,
            None => ((self.row_blocks * self.column_blocks * self.count) as usize).div_ceil(GROUP_SIZE),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Read;
    use crate::gpu::testing::{assert_layout, constant, gpus};

    /// Small whole numbers that repeat with `period`, so that every sum of their products is exact.
    fn whole_numbers(length: usize, period: usize) -> Vec<f32> {
        (0..length).map(|index| (index % period) as f32 - 5.0).collect()
    }

    fn multiply_naively(shape: ProductShape, left: &[f32], right: &[f32]) -> Vec<f32> {
        let rows = shape.rows();
        let columns = shape.columns();
        let depth = shape.depth as usize;
        let entry = |index: usize| {
            let matrix = index / (rows * columns);
            let row = index / columns % rows;
            let column = index % columns;
            (matrix * depth..(matrix + 1) * depth).map(|k| left[k * rows + row] * right[k * columns + column]).sum()
        };
        (0..shape.count as usize * rows * columns).map(entry).collect()
    }

    fn multiply_on_gpu(gpu: &Gpu, shape: ProductShape, left: &[f32], right: &[f32]) -> Vec<f32> {
        let length = shape.count as usize * shape.rows() * shape.columns();
        let left = gpu.upload("left", left).unwrap();
        let right = gpu.upload("right", right).unwrap();
        let result = gpu.zeroed::<f32>("result", length);

        let mut work = gpu.work("product");
        work.groups(&shape.kernel(gpu, &left, &right, &result).unwrap(), shape.workgroups());
        let words = work.submit_and_read([Read::of::<f32>(&result, length)], |[words]| words).wait().unwrap();
        bytemuck::cast_slice(&words).to_vec()
    }

    #[test]
    fn the_shaders_have_the_same_layout_and_tile_size() {
        assert_layout!("numerics/product_shared.wgsl", ProductShape { row_blocks, column_blocks, depth, count });
        assert_eq!(constant("numerics/product.wgsl", "TILE_BLOCKS"), f64::from(GPU_TILE_BLOCKS));
    }

    #[test]
    fn ragged_batches_of_whole_numbers_multiply_exactly_everywhere() {
        let small = ProductShape { row_blocks: 3, column_blocks: 5, depth: 7, count: 4 };
        let tiled = ProductShape { row_blocks: 33, column_blocks: 70, depth: 19, count: 6 };
        for shape in [small, tiled] {
            let factor_rows = (shape.count * shape.depth) as usize;
            let left = whole_numbers(factor_rows * shape.rows(), 11);
            let right = whole_numbers(factor_rows * shape.columns(), 13);
            let expected = multiply_naively(shape, &left, &right);

            let mut on_cpu = vec![0.0; expected.len()];
            shape.multiply(&left, &right, &mut on_cpu, Threads::Pool, || false);
            assert!(on_cpu == expected);
            for gpu in gpus() {
                assert!(multiply_on_gpu(gpu, shape, &left, &right) == expected);
            }
        }
    }
}
